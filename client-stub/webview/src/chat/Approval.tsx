import type { Approval } from "pillion-client";
import { ShieldQuestion } from "lucide-preact";
import { page } from "../shell/navigation";
import { Button } from "../ui/controls";
import { Diff } from "../ui/Diff";
import { Fold, Notice } from "../ui/layout";
import { approvals, current, openChat } from "./chats";
import { Arguments, toolTitle } from "./ToolCard";
import { tr } from "./tr";

/** The end of a running turn: the calls that wait for the person, or else a sign of life. */
export function Approvals({ conversationId }: { conversationId: string }) {
  const waiting = approvals.open.value.filter(({ asked }) => asked.conversationId === conversationId);
  if (!waiting.length) return <span class="working" role="img" aria-label={tr("Working")} />;
  return (
    <>
      {waiting.map((question) => {
        const { id, name, reason, diff, canRemember = true, arguments: values } = question.asked;
        // The second half of a double click would land on the next question.
        const answering = (decision: Approval["decision"]) => (event: MouseEvent) => {
          if (event.detail < 2) question.answer(decision);
        };
        return (
          <section key={id} class="approval stack" role="group" aria-label={tr("Approve {name}", { name })}>
            <header>
              <ShieldQuestion size={16} />
              <span>
                {tr("Run ")}
                <span class="tool-name">{toolTitle(name)}</span>
                {tr("?")}
              </span>
            </header>
            {reason && <p class="muted">{reason}</p>}
            {diff && <Diff diff={diff} />}
            {diff ? (
              <Fold summary={tr("Arguments")}>{() => <Arguments values={values} />}</Fold>
            ) : (
              <Arguments values={values} />
            )}
            <div class="row">
              <Button kind="primary" onClick={answering("allow")}>
                {tr("Allow")}
              </Button>
              {canRemember && (
                <Button
                  title={tr("For this tool in this workspace. Settings can revoke it.")}
                  onClick={answering("always")}
                >
                  {tr("Always allow")}
                </Button>
              )}
              <Button onClick={answering("deny")}>{tr("Deny")}</Button>
            </div>
          </section>
        );
      })}
    </>
  );
}

export function ApprovalsElsewhere() {
  const inView = page.value === "chat" ? current.value.id : undefined;
  const asked = approvals.open.value.find((question) => question.asked.conversationId !== inView)?.asked;
  if (!asked) return null;
  return (
    <Notice actions={<Button onClick={() => openChat(asked.conversationId)}>{tr("Review")}</Button>}>
      {tr("A conversation is waiting for your approval of {name}.", { name: asked.name })}
    </Notice>
  );
}
