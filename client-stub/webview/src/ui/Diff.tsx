import { tr } from "./tr";

/** Runs of like lines make one element each, so a diff of thousands of lines stays light. */
function runsOf(diff: string): { kind: string; lines: string[] }[] {
  const runs: { kind: string; lines: string[] }[] = [];
  let inHunks = false;
  for (const line of diff.replace(/\n$/, "").split("\n")) {
    inHunks ||= line.startsWith("@@");
    const kind = inHunks ? ({ "+": "added", "-": "removed", "@": "place" }[line.charAt(0)] ?? "same") : "place";
    const last = runs.at(-1);
    if (last?.kind === kind) last.lines.push(line);
    else runs.push({ kind, lines: [line] });
  }
  return runs;
}

export function Diff({ diff }: { diff: string }) {
  return (
    <pre class="diff" role="group" aria-label={tr("Changes")} tabIndex={0}>
      {runsOf(diff).map(({ kind, lines }) => (
        <span class={kind}>{lines.join("\n")}</span>
      ))}
    </pre>
  );
}
