import { ShieldQuestion } from "lucide-preact";
import type { Approval, ApproveToolCallParams } from "pillion-client";
import type { Question } from "../rpc/questions";
import { sidecar } from "../rpc/sidecar";
import { attempt, choices } from "../shell/notices";
import { Button } from "../ui/controls";
import { isPlainEnter } from "../ui/keys";
import { Fold, Notice, withCommands } from "../ui/layout";
import { approvals, chats, forms, isInView, openChat } from "./chats";
import { ServerForm } from "./ServerForm";
import { Arguments, diffsOf } from "./ToolCard";
import { tr } from "./tr";

/** The end of a running turn: what waits for the person, or else a sign of life. */
export function Waiting({ conversationId }: { conversationId: string }) {
  const here = ({ asked }: { asked: { conversationId?: string } }) => asked.conversationId === conversationId;
  const cards = [
    ...approvals.open.value.filter(here).map((question) => <ApprovalCard key={question} question={question} />),
    ...forms.open.value.filter(here).map((question) => <ServerForm key={question} question={question} />),
  ];
  return cards.length ? <>{cards}</> : <span class="working" role="img" aria-label={tr("Working")} />;
}

function ApprovalCard({ question }: { question: Question<ApproveToolCallParams, Approval> }) {
  const { name, reason, canRemember = true, arguments: values, untrustedFolders } = question.asked;
  const diffs = diffsOf(question.asked);
  const objection = String(question.typed.value.reason ?? "");
  const allow = (decision: Approval["decision"]) => () => question.answer({ decision });
  const deny = () => question.answer({ decision: "deny", reason: objection.trim() || undefined });
  return (
    <section class="approval stack" role="group" aria-label={tr("Approve {name}", { name })}>
      <header>
        <ShieldQuestion size={16} />
        <span>
          {tr("Run ")}
          <span class="tool-name">{name}</span>
          {tr("?")}
        </span>
      </header>
      {reason && <p class="muted">{withCommands(reason)}</p>}
      {diffs}
      {diffs.length ? (
        <Fold summary={tr("Arguments")}>{() => <Arguments values={values} />}</Fold>
      ) : (
        <Arguments values={values} />
      )}
      <div class="row">
        <Button kind="primary" onClick={allow("allow")}>
          {tr("Allow")}
        </Button>
        {untrustedFolders?.length ? <TrustAndAllow uris={untrustedFolders} allow={allow("allow")} /> : null}
        {canRemember && (
          <>
            <Button onClick={allow("conversation")}>{tr("Allow in this chat")}</Button>
            <Button title={tr("In this workspace. Settings can revoke it.")} onClick={allow("always")}>
              {tr("Always allow")}
            </Button>
          </>
        )}
      </div>
      <div class="row">
        <input
          class="grow"
          aria-label={tr("Reason for denying")}
          placeholder={tr("Why not, or what to do instead")}
          value={objection}
          onInput={(event) => (question.typed.value = { reason: event.currentTarget.value })}
          onKeyDown={(event) => isPlainEnter(event) && objection.trim() && deny()}
        />
        <Button onClick={deny}>{tr("Deny")}</Button>
      </div>
    </section>
  );
}

/** The cure for a question that only the workspace's own text has caused. */
function TrustAndAllow({ uris, allow }: { uris: string[]; allow: () => void }) {
  async function trust() {
    const { folders } = await sidecar.getWorkspace();
    const files = folders.flatMap((folder) => (uris.includes(folder.uri) ? (folder.files ?? []) : []));
    const text = tr("Trust also lets the programs in these files run:") + `\n${files.join("\n")}`;
    if (files.length && (await choices.ask({ text, actions: [tr("Trust"), tr("Cancel")] })) !== tr("Trust")) return;
    for (const uri of uris) await sidecar.trustWorkspace({ uri, trusted: true });
    allow();
  }
  return <Button onClick={() => attempt(trust)}>{tr("Trust this workspace and allow")}</Button>;
}

/** Questions that are not in the conversation in view. */
export function WaitingElsewhere() {
  const isOfTurn = (id?: string) => chats.value.some((chat) => chat.id === id && chat.running.value);
  const loose = forms.open.value.find(({ asked }) => !isOfTurn(asked.conversationId));
  if (loose) return <ServerForm key={loose} question={loose} />;
  const asked = [...approvals.open.value, ...forms.open.value].find(
    ({ asked }) => !isInView(asked.conversationId),
  )?.asked;
  if (!asked) return null;
  return (
    <Notice actions={<Button onClick={() => openChat(asked.conversationId)}>{tr("Review")}</Button>}>
      {"server" in asked
        ? tr("A conversation is waiting for your answer to {name}.", { name: asked.server })
        : tr("A conversation is waiting for your approval of {name}.", { name: asked.name })}
    </Notice>
  );
}
