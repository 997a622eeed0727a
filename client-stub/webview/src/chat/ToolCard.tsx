import {
  Check,
  CircleSlash,
  FileInput,
  FilePen,
  FileText,
  FileX,
  LoaderCircle,
  Search,
  SquareTerminal,
  Wrench,
} from "lucide-preact";
import type { ApproveToolCallParams } from "pillion-client";
import { useLayoutEffect, useRef } from "preact/hooks";
import { Diff } from "../ui/Diff";
import { Badge, Fold } from "../ui/layout";
import { approvals } from "./chats";
import { tr } from "./tr";
import { isOpenCall, type ToolPart } from "./turns";

const ICONS = {
  read: FileText,
  search: Search,
  edit: FilePen,
  move: FileInput,
  delete: FileX,
  execute: SquareTerminal,
  other: Wrench,
};

export function Arguments({ values = {} }: { values?: Record<string, unknown> }) {
  return (
    <dl class="arguments">
      {Object.entries(values).map(([name, value]) => (
        <>
          <dt>{name}</dt>
          <dd>{typeof value === "string" ? value : JSON.stringify(value, null, 1)}</dd>
        </>
      ))}
    </dl>
  );
}

/** One for each file, or else the one of whatever else changes. */
export function diffsOf({ diff, changes = [] }: Pick<ApproveToolCallParams, "diff" | "changes">) {
  const diffs = changes.flatMap((change) => change.diff || []);
  return (diffs.length || !diff ? diffs : [diff]).map((text) => <Diff diff={text} />);
}

export function ToolCard({ conversationId, part, live }: { conversationId: string; part: ToolPart; live: boolean }) {
  const { call, result, output } = part;
  const asking = ({ asked }: { asked: ApproveToolCallParams }) =>
    asked.conversationId === conversationId && isOpenCall(part, asked.id);
  if (live && approvals.open.value.some(asking)) return null;

  const Action = ICONS[call.action ?? "other"];
  const { exitCode, sandboxed } = (call.action === "execute" && result?.data ? result.data : {}) as {
    exitCode?: number | null;
    sandboxed?: boolean;
  };
  const [Icon, state, title] =
    live && !result
      ? [LoaderCircle, "spin", tr("Running")]
      : result?.isError === false && !exitCode
        ? [Check, "good", tr("Done")]
        : [CircleSlash, "error", exitCode ? tr("Failed") : tr("Not done")];
  const summary = (
    <>
      <Action size={14} />
      <span class="tool-name clip">{call.name}</span>
      <span class="subject clip">{call.subject}</span>
      {!!exitCode && <Badge tone="error">{tr("exit {exitCode}", { exitCode })}</Badge>}
      <Icon size={14} class={state} role="img" aria-label={title} />
    </>
  );
  function details() {
    const diffs = diffsOf(result ?? {});
    return (
      <>
        {diffs.length ? diffs : <Arguments values={call.arguments} />}
        {sandboxed === false && <p class="muted small">{tr("It ran outside the sandbox.")}</p>}
        {result?.text && (
          <pre class="output" tabIndex={0}>
            {result.text}
          </pre>
        )}
      </>
    );
  }
  return (
    <div class="tool" role="group" aria-label={tr("Tool call: {name}", { name: call.name })}>
      <Fold summary={summary}>{details}</Fold>
      {output && !result && <LiveOutput text={output} />}
    </div>
  );
}

/** Follows its end, unless the person has scrolled up. */
function LiveOutput({ text }: { text: string }) {
  const element = useRef<HTMLPreElement>(null);
  const old = element.current;
  const atEnd = !old || old.scrollHeight - old.scrollTop - old.clientHeight < 8;
  useLayoutEffect(() => {
    if (atEnd) element.current?.scrollTo({ top: element.current.scrollHeight });
  }, [text]);
  return (
    <pre ref={element} class="output live" role="group" aria-label={tr("Output")} tabIndex={0}>
      {text}
    </pre>
  );
}
