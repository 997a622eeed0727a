/**
 * Mermaid parses markup in labels, so it runs in a sandboxed frame that cannot reach the page, and its work shows as
 * an image. It is several times the size of the page, and loads with the first diagram.
 */

export interface Picture {
  address: string;
  width: number;
}

const LONGEST_SOURCE = 20_000;
const PATIENCE_MS = 60_000;

let opened: Promise<HTMLIFrameElement> | undefined;

async function openFrame(): Promise<HTMLIFrameElement> {
  const { default: script } = (await import(new URL("mermaid.js", import.meta.url).href)) as { default: string };
  const frame = Object.assign(document.createElement("iframe"), { className: "diagram-frame", inert: true });
  frame.setAttribute("sandbox", "allow-scripts");
  // A frame of no origin cannot fetch an editor's files. The policy knows this script by its hash.
  frame.srcdoc = `<!doctype html><body><script>${script}</script>`;
  await new Promise((resolve) => (document.body.appendChild(frame).onload = resolve));
  return frame;
}

export async function draw(source: string): Promise<Picture | undefined> {
  if (source.length > LONGEST_SOURCE) return undefined;
  const [frame, { port1, port2 }] = [await (opened ??= openFrame()), new MessageChannel()];
  const svg = await new Promise<string | undefined>((resolve) => {
    port1.onmessage = ({ data }: MessageEvent<string | undefined>) => resolve(data);
    setTimeout(resolve, PATIENCE_MS);
    frame.contentWindow?.postMessage(source, "*", [port2]);
  });
  port1.close();
  if (!svg) return undefined;
  // It is written as HTML, and an image is read as XML.
  const xml = svg.replaceAll("&nbsp;", "\u00a0").replaceAll("<br>", "<br/>");
  const width = Number(/viewBox="\S+ \S+ ([\d.]+)/.exec(svg)?.[1]);
  return { address: `data:image/svg+xml,${encodeURIComponent(xml)}`, width };
}
