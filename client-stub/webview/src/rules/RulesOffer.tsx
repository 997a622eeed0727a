import { useAction, useNotification, useQuery } from "../rpc/hooks";
import { sidecar } from "../rpc/sidecar";
import { say } from "../shell/notices";
import { Button } from "../ui/controls";
import { Notice } from "../ui/layout";
import { Sources } from "./ImportRules";
import { tr } from "./tr";

/** Asks once whether to import and link the rules of other assistants. */
export function RulesOffer() {
  const { data, set, reload } = useQuery(() => sidecar.getRulesOffer());
  const { busy, error, run } = useAction();
  useNotification("ruleListChanged", reload);
  if (!data?.question) return null;

  async function answer(accept: boolean) {
    const { links } = await sidecar.answerRulesOffer({ accept });
    set({ names: [], sources: [] });
    if (!accept) return;
    const titles = links.filter(({ state }) => state === "current").map(({ title }) => title);
    if (titles.length) say({ text: tr("Your rules now also go to {titles}.", { titles: titles.join(", ") }) });
    const problems = links.flatMap(({ title, problem }) => (problem ? [`${title}: ${problem}`] : []));
    if (problems.length) say({ text: problems.join("\n"), tone: "warning" });
  }

  return (
    <section class="panel padded stack" aria-label={tr("Rules found elsewhere")}>
      <strong>{data.question}</strong>
      <p class="muted small">
        {tr("They join your personal rules, which Pillion then keeps current in those files. Your text there stays.")}
      </p>
      <Sources sources={data.sources} />
      <Notice tone="error">{error}</Notice>
      <div class="row end">
        <Button kind="quiet" disabled={busy} onClick={() => run(() => answer(false))}>
          {tr("No, thanks")}
        </Button>
        <Button kind="primary" disabled={busy} onClick={() => run(() => answer(true))}>
          {tr("Import and link")}
        </Button>
      </div>
    </section>
  );
}
