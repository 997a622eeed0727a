// Builds the page into the Python package. With --check, fails if the committed build is not the one these sources give.
import { createHash } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { fileURLToPath } from "node:url";
import { build, transformSync } from "esbuild";

const here = fileURLToPath(new URL(".", import.meta.url));
const target = join(here, "../../server/pillion/hosts/web/static");
const MERMAID = "node_modules/@mermaid-js/tiny";

const { outputFiles, metafile } = await build({
  absWorkingDir: here,
  entryPoints: [
    { in: "src/main.tsx", out: "app" },
    { in: "src/styles/index.css", out: "app" },
  ],
  outdir: target,
  bundle: true,
  splitting: true,
  format: "esm",
  target: ["chrome123", "firefox125", "safari17.5"],
  charset: "utf8",
  minify: true,
  legalComments: "none",
  loader: { ".woff2": "file" },
  metafile: true,
  write: false,
});

/** The text of the diagram frame's one inline script. Hosts name its hash in their content policy. */
const inFrame = [
  readFileSync(join(here, MERMAID, "dist/mermaid.tiny.js"), "utf8"),
  transformSync(readFileSync(join(here, "src/markdown/frame.ts"), "utf8"), { loader: "ts", format: "iife" }).code,
]
  .join("\n")
  .replaceAll("\r", "")
  .replace(/<(?=!--|\/?script)/gi, "\\x3C");

function licences() {
  const inputs = Object.values(metafile.outputs).flatMap((output) => Object.keys(output.inputs));
  const folders = new Set(inputs.flatMap((path) => path.match(/^.*node_modules\/(@[^/]+\/)?[^/]+/)?.[0] ?? []));
  const notices = [...folders, MERMAID].sort().map((folder) => {
    const names = readdirSync(join(here, folder)).filter((name) => /^(licen[cs]e|third.party)/i.test(name));
    const text = names.map((name) => readFileSync(join(here, folder, name), "utf8").replaceAll("\r", "")).join("\n");
    return `# ${folder.split("node_modules/").at(-1)}\n\n${text.trim()}\n`;
  });
  return notices.join("\n");
}

const files = new Map([
  ...outputFiles.map((file) => [basename(file.path), Buffer.from(file.contents)]),
  ...readdirSync(join(here, "public")).map((name) => [name, readFileSync(join(here, "public", name))]),
  ["mermaid.js", Buffer.from(`export default ${JSON.stringify(inFrame)};\n`)],
  ["mermaid.sha256", Buffer.from(createHash("sha256").update(inFrame).digest("base64"))],
  ["licences.txt", Buffer.from(licences())],
]);

mkdirSync(target, { recursive: true });
const present = readdirSync(target);
const isCurrent = (name) => present.includes(name) && files.get(name)?.equals(readFileSync(join(target, name)));
const stale = [...new Set([...present, ...files.keys()])].filter((name) => !isCurrent(name));

if (!process.argv.includes("--check")) {
  for (const name of stale) {
    if (files.has(name)) writeFileSync(join(target, name), files.get(name));
    else rmSync(join(target, name));
  }
} else if (stale.length) {
  console.error(`Out of date: ${stale.join(", ")}. Run "npm run build" and commit the result.`);
  process.exitCode = 1;
}
