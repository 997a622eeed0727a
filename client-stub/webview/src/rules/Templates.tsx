import { Markdown } from "../markdown/Markdown";
import { useQuery } from "../rpc/hooks";
import { sidecar } from "../rpc/sidecar";
import { Button } from "../ui/controls";
import { Dialog } from "../ui/Dialog";
import { Notice } from "../ui/layout";
import { tr } from "./tr";

/** A template joins the draft, where it can be changed before it is saved. */
export function Templates(props: { text: string; onChange: (text: string) => void; onClose: () => void }) {
  const { data, error } = useQuery(() => sidecar.call("listRuleTemplates", {}));
  function add(content: string) {
    props.onChange([props.text.trimEnd(), content].filter(Boolean).join("\n\n"));
    props.onClose();
  }
  return (
    <Dialog title={tr("Templates")} size="large" onClose={props.onClose}>
      <Notice tone="error">{error}</Notice>
      <ul class="list">
        {data?.templates.map(({ id, title, content, language }) => {
          const added = props.text.includes(content.trim());
          return (
            <li key={id} aria-label={title} class="detailed">
              <strong lang={language}>{title}</strong>
              <Button disabled={added} onClick={() => add(content)}>
                {added ? tr("Added") : tr("Add")}
              </Button>
              <div class="muted small" lang={language}>
                <Markdown text={content.replace(/^#.*/, "")} />
              </div>
            </li>
          );
        })}
      </ul>
    </Dialog>
  );
}
