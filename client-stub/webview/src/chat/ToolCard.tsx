import { Check, CircleSlash, LoaderCircle, Wrench } from "lucide-preact";
import { Diff } from "../ui/Diff";
import { Fold } from "../ui/layout";
import { approvals, approvedDiffs } from "./chats";
import type { ToolPart } from "./turns";
import { tr } from "./tr";

export const toolTitle = (name: string) => name.replace(/^mcp__(.+?)__/, "$1 · ");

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

export function ToolCard({ conversationId, part, live }: { conversationId: string; part: ToolPart; live: boolean }) {
  const { call, result } = part;
  const isAsking = (asked: { conversationId: string; id: string }) =>
    asked.conversationId === conversationId && asked.id === call.id;
  if (live && !result && approvals.open.value.some(({ asked }) => isAsking(asked))) return null;

  const subject = Object.values(call.arguments ?? {}).find((value) => typeof value === "string");
  const diff = approvedDiffs.get(`${conversationId} ${call.id}`);
  const [Icon, state, title] =
    live && !result
      ? [LoaderCircle, "spin", tr("Running")]
      : result?.isError === false
        ? [Check, "good", tr("Done")]
        : [CircleSlash, "error", tr("Not done")];
  const summary = (
    <>
      <Wrench size={14} />
      <span class="tool-name clip">{toolTitle(call.name)}</span>
      <span class="subject clip">{subject?.slice(0, 200)}</span>
      <Icon size={14} class={state} role="img" aria-label={title} />
    </>
  );
  return (
    <div role="group" aria-label={tr("Tool call: {name}", { name: call.name })}>
      <Fold class="tool" summary={summary}>
        {() => (
          <>
            {diff ? <Diff diff={diff} /> : <Arguments values={call.arguments} />}
            {result && (
              <pre class="output" tabIndex={0}>
                {result.text}
              </pre>
            )}
          </>
        )}
      </Fold>
    </div>
  );
}
