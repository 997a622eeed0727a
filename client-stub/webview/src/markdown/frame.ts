/** Runs after Mermaid in a sandboxed frame, and answers each source with its SVG, or with nothing. */

declare const mermaid: {
  initialize(config: object): void;
  render(id: string, source: string): Promise<{ svg: string }>;
};

const FONT = "Arial, Helvetica, sans-serif";
const CONFIG = {
  startOnLoad: false,
  securityLevel: "strict",
  htmlLabels: false,
  suppressErrorRendering: true,
  maxEdges: 300,
  theme: "neutral",
  fontFamily: FONT,
};

// A diagram's own directives may change none of these.
mermaid.initialize({ ...CONFIG, secure: ["secure", ...Object.keys(CONFIG)] });
// The frame has the page's policy, which refuses Mermaid's style sheet. Labels are measured in this font instead.
document.body.style.font = `16px ${FONT}`;

let count = 0;

addEventListener("message", ({ data, ports: [port] }: MessageEvent<string>) => {
  mermaid.render(`diagram${++count}`, data).then(
    ({ svg }) => port?.postMessage(svg),
    () => port?.postMessage(undefined),
  );
});

export {};
