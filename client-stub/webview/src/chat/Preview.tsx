import { counted, tr } from "../language";
import { useQuery } from "../rpc/hooks";
import { sidecar } from "../rpc/sidecar";
import { Dialog } from "../ui/Dialog";
import { Fold, Notice } from "../ui/layout";
import { message } from "./draft";
import { ReceiptDetails } from "./Receipt";

export function Preview({ conversationId, onClose }: { conversationId: string; onClose: () => void }) {
  const { data, error } = useQuery(() => sidecar.call("previewRequest", { ...message(), conversationId }));
  return (
    <Dialog title={tr("What would be sent", "将要发送的内容")} size="large" onClose={onClose}>
      <Notice tone="error">{error}</Notice>
      {data && (
        <>
          {data.warnings.map((warning) => (
            <Notice tone="warning">{warning.message}</Notice>
          ))}
          <ReceiptDetails receipt={data.receipt} layers={data.layers} />
          <pre class="output" role="group" aria-label={tr("System text", "系统提示词")} tabIndex={0}>
            {data.system}
          </pre>
          <Fold summary={counted(data.tools.length, "tool", "个工具")}>
            {() => <p class="code small">{data.tools.map((tool) => tool.name).join(", ")}</p>}
          </Fold>
        </>
      )}
    </Dialog>
  );
}
