// Fails on a message without a translation, a translation without a message, and values that a message does not name.
// Checks each folder of src against its zh.json, or the one FOLDER and CATALOGUE given. --prune drops what is unused.
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import ts from "typescript";

const { values: options, positionals } = parseArgs({ options: { prune: { type: "boolean" } }, allowPositionals: true });
const pairs = positionals.length
  ? [positionals]
  : readdirSync("src")
      .map((name) => [join("src", name), join("src", name, "zh.json")])
      .filter(([, catalogue]) => existsSync(catalogue));

const namesIn = (message) =>
  [...new Set(Array.from(message.matchAll(/\{(\w+)\}/g), (found) => found[1]))].sort().join();

function callsIn(path) {
  const calls = [];
  function visit(node) {
    if (ts.isCallExpression(node) && node.expression.getText() === "tr") calls.push(node.arguments);
    ts.forEachChild(node, visit);
  }
  visit(ts.createSourceFile(path, readFileSync(path, "utf8"), ts.ScriptTarget.Latest, true));
  return calls;
}

function faultOf([message, values], translations) {
  if (!ts.isStringLiteralLike(message)) return "is not a literal";
  if (!translations[message.text]) return "has no translation";
  const given = (values?.properties ?? []).map((property) => `{${property.name?.text}}`).join("");
  const differs = [translations[message.text], given].some((other) => namesIn(other) !== namesIn(message.text));
  return differs ? "names other values than its translation or its call" : undefined;
}

const faults = [];
for (const [folder, catalogue] of pairs) {
  const translations = JSON.parse(readFileSync(catalogue, "utf8"));
  const used = new Set();
  for (const name of readdirSync(folder, { recursive: true }).filter((name) => /\.tsx?$/.test(name))) {
    for (const call of callsIn(join(folder, name))) {
      const fault = faultOf(call, translations);
      if (fault) faults.push(`${join(folder, name)}: ${call[0].getText()} ${fault}.`);
      used.add(call[0].text);
    }
  }
  const unused = Object.keys(translations).filter((message) => !used.has(message));
  if (!options.prune) faults.push(...unused.map((message) => `${catalogue}: "${message}" is not used.`));
  else if (unused.length) {
    for (const message of unused) delete translations[message];
    writeFileSync(catalogue, JSON.stringify(translations, null, 2) + "\n");
  }
}
for (const fault of faults) console.error(fault);
process.exitCode = faults.length ? 1 : 0;
