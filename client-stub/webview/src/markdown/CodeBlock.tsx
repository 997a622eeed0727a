import { TextCursorInput } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import { editorInserts } from "../host";
import { sidecar } from "../rpc/sidecar";
import { soon } from "../ui/backlog";
import { CopyButton, IconButton } from "../ui/controls";
import { tr } from "./tr";

const LINES_PER_RUN = 150;
// Only minified text makes a run this long, and colouring that would stall the page.
const LONGEST_COLOURED_RUN = 12_000;

export function CodeBlock({ code, language }: { code: string; language: string }) {
  const runs = useMemo(() => {
    const lines = code.split(/(?<=\n)/);
    const count = Math.ceil(lines.length / LINES_PER_RUN);
    return Array.from({ length: count }, (_, n) => lines.slice(n * LINES_PER_RUN, (n + 1) * LINES_PER_RUN).join(""));
  }, [code]);
  return (
    <div class="code-block">
      <header>
        <span class="grow">{language}</span>
        {editorInserts && (
          <IconButton
            icon={TextCursorInput}
            label={tr("Insert at the cursor")}
            onClick={() => sidecar.notify("host/insert", { text: code })}
          />
        )}
        <CopyButton text={code} label={tr("Copy code")} />
      </header>
      <pre tabIndex={0}>
        {runs.map((run, place) => (
          <Run key={place} code={run} language={language} />
        ))}
      </pre>
    </div>
  );
}

function Run({ code, language }: { code: string; language: string }) {
  const [coloured, setColoured] = useState<{ code: string; view: ComponentChildren }>();
  useEffect(() => {
    if (!language || code.length > LONGEST_COLOURED_RUN) return;
    let wanted = true;
    import("./highlight").then(
      ({ highlight }) =>
        soon(() => {
          if (wanted) setColoured({ code, view: highlight(code, language) });
        }),
      // Code stays plain if the highlighter cannot be fetched.
      () => undefined,
    );
    return () => (wanted = false);
  }, [code, language]);
  // While code streams in, what is already coloured stays so.
  const known = coloured && code.startsWith(coloured.code) ? coloured : undefined;
  return (
    <code>
      {known?.view}
      {code.slice(known?.code.length)}
    </code>
  );
}
