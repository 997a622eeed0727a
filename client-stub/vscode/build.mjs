// Fills dist/ with the bundled extension and the same webview that the wheel ships.
import { cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { build } from "esbuild";

rmSync("dist", { recursive: true, force: true });
cpSync("../../server/pillion/hosts/web/static", "dist/webview", { recursive: true });
const { metafile } = await build({
  metafile: true,
  entryPoints: ["src/extension.ts"],
  outfile: "dist/extension.js",
  bundle: true,
  minify: true,
  platform: "node",
  target: "node20",
  external: ["vscode"],
});

// The bundled libraries' licences ask to travel with them.
const libraries = Object.keys(metafile.inputs).flatMap(
  (path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? [],
);
const licences = [...new Set(libraries)].map((folder) => {
  const file = readdirSync(folder).find((name) => /^licen[cs]e/i.test(name));
  return `${folder.split("node_modules/").at(-1)}\n\n${readFileSync(`${folder}/${file}`, "utf8")}`;
});
writeFileSync("dist/licences.txt", licences.join("\n\n"));
