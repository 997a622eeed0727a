import { useQuery } from "../rpc/hooks";
import { sidecar } from "../rpc/sidecar";
import { Dialog } from "../ui/Dialog";
import { Fold, Notice } from "../ui/layout";
import { message } from "./draft";
import { ReceiptDetails } from "./Receipt";
import { tr } from "./tr";

export function Preview({ conversationId, onClose }: { conversationId: string; onClose: () => void }) {
  const { data, error } = useQuery(() => sidecar.call("previewRequest", { ...message(), conversationId }));
  return (
    <Dialog title={tr("What would be sent")} size="large" onClose={onClose}>
      <Notice tone="error">{error}</Notice>
      {data && (
        <>
          {data.warnings.map((warning) => (
            <Notice tone="warning">{warning.message}</Notice>
          ))}
          <Notice>{data.summaryFirst && tr("Older messages would be summarised first.")}</Notice>
          <ReceiptDetails receipt={data.receipt} layers={data.layers} />
          <pre class="output" role="group" aria-label={tr("System text")} tabIndex={0}>
            {data.system}
          </pre>
          {data.appended && (
            <pre class="output" role="group" aria-label={tr("Added to the message")} tabIndex={0}>
              {data.appended}
            </pre>
          )}
          <Fold summary={tr("{count} {tool|tools}", { count: data.tools.length })}>
            {() => <p class="code small">{data.tools.map((tool) => tool.name).join(", ")}</p>}
          </Fold>
        </>
      )}
    </Dialog>
  );
}
