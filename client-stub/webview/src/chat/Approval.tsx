import type { Approval } from "@protocol";
import { ShieldQuestion } from "lucide-preact";
import { tr } from "../language";
import { page } from "../shell/navigation";
import { Button } from "../ui/controls";
import { Diff } from "../ui/Diff";
import { Fold, Notice } from "../ui/layout";
import { approvals, current, openChat } from "./chats";
import { Arguments, toolTitle } from "./ToolCard";

/** The end of a running turn: the calls that wait for the person, or else a sign of life. */
export function Approvals({ conversationId }: { conversationId: string }) {
  const waiting = approvals.open.value.filter(({ asked }) => asked.conversationId === conversationId);
  if (!waiting.length) return <span class="working" role="img" aria-label={tr("Working", "处理中")} />;
  return (
    <>
      {waiting.map((question) => {
        const { id, name, reason, diff, canRemember = true, arguments: values } = question.asked;
        // The second half of a double click would land on the next question.
        const answering = (decision: Approval["decision"]) => (event: MouseEvent) => {
          if (event.detail < 2) question.answer(decision);
        };
        return (
          <section key={id} class="approval stack" role="group" aria-label={tr(`Approve ${name}`, `批准 ${name}`)}>
            <header>
              <ShieldQuestion size={16} />
              <span>
                {tr("Run ", "是否运行 ")}
                <span class="tool-name">{toolTitle(name)}</span>
                {tr("?", "？")}
              </span>
            </header>
            {reason && <p class="muted">{reason}</p>}
            {diff && <Diff diff={diff} />}
            {diff ? (
              <Fold summary={tr("Arguments", "参数")}>{() => <Arguments values={values} />}</Fold>
            ) : (
              <Arguments values={values} />
            )}
            <div class="row">
              <Button kind="primary" onClick={answering("allow")}>
                {tr("Allow", "允许")}
              </Button>
              {canRemember && (
                <Button
                  title={tr(
                    "For this tool in this workspace. Settings can revoke it.",
                    "仅限此工作区的此工具，可在设置中撤销。",
                  )}
                  onClick={answering("always")}
                >
                  {tr("Always allow", "始终允许")}
                </Button>
              )}
              <Button onClick={answering("deny")}>{tr("Deny", "拒绝")}</Button>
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
    <Notice actions={<Button onClick={() => openChat(asked.conversationId)}>{tr("Review", "查看")}</Button>}>
      {tr(`A conversation is waiting for your approval of ${asked.name}.`, `有对话正在等待你批准 ${asked.name}。`)}
    </Notice>
  );
}
