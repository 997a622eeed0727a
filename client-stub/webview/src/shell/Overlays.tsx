import { X } from "lucide-preact";
import { Button, IconButton } from "../ui/controls";
import { Dialog } from "../ui/Dialog";
import { withCommands } from "../ui/layout";
import { choices, dismiss, progress, toasts } from "./notices";
import { tr } from "./tr";

export function Overlays() {
  return (
    <>
      <div class="toasts" aria-live="polite">
        {[...progress.value].map(([token, { title, message, percentage }]) => (
          <div class="toast stack" key={token}>
            <strong>{title}</strong>
            <progress aria-label={title} max={100} value={percentage} />
            <span class="muted small">{message}</span>
          </div>
        ))}
        {toasts.value.map((toast) => (
          <div class={`toast ${toast.tone ?? ""}`} key={toast.text} role={toast.tone ? "alert" : "status"}>
            <span class="grow">{withCommands(toast.text)}</span>
            {toast.action && (
              <Button
                onClick={() => {
                  dismiss(toast);
                  toast.action?.run();
                }}
              >
                {toast.action.title}
              </Button>
            )}
            <IconButton icon={X} label={tr("Dismiss")} onClick={() => dismiss(toast)} />
          </div>
        ))}
      </div>
      <FirstChoice />
    </>
  );
}

function FirstChoice() {
  const [question] = choices.open.value;
  if (!question) return null;
  const { text, actions, destructive } = question.asked;
  return (
    <Dialog key={question} title={tr("Please confirm")} size="small" onClose={() => question.answer(null)}>
      <p class="lines">{text}</p>
      <div class="row end">
        {actions.map((action, place) => (
          <Button kind={place ? undefined : destructive ? "danger" : "primary"} onClick={() => question.answer(action)}>
            {action}
          </Button>
        ))}
      </div>
    </Dialog>
  );
}
