// Builds the page into the Python package. With --check, fails if the committed build is not the one these sources give.
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const here = fileURLToPath(new URL(".", import.meta.url));
const target = join(here, "../../server/pillion/hosts/web/static");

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
  metafile: true,
  write: false,
});

function licences() {
  const inputs = Object.values(metafile.outputs).flatMap((output) => Object.keys(output.inputs));
  const folders = new Set(inputs.flatMap((path) => path.match(/^.*node_modules\/(@[^/]+\/)?[^/]+/)?.[0] ?? []));
  const notices = [...folders].sort().map((folder) => {
    const file = readdirSync(join(here, folder)).find((name) => /^licen[cs]e/i.test(name));
    const text = readFileSync(join(here, folder, file), "utf8").replaceAll("\r", "");
    return `# ${folder.split("node_modules/").at(-1)}\n\n${text.trim()}\n`;
  });
  return notices.join("\n");
}

const files = new Map([
  ...outputFiles.map((file) => [basename(file.path), file.text]),
  ...readdirSync(join(here, "public")).map((name) => [name, readFileSync(join(here, "public", name), "utf8")]),
  ["licences.txt", licences()],
]);

mkdirSync(target, { recursive: true });
const present = readdirSync(target);
const isCurrent = (name) => present.includes(name) && readFileSync(join(target, name), "utf8") === files.get(name);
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
