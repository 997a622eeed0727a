/** What an editor that shows Pillion's page and that page tell each other, beside the sidecar's own messages. */

import type { FileReference } from "../../../protocol/generated.js";

export interface ToPage {
  "host/attach": { files?: FileReference[]; text?: string };
  "host/navigate": { page: string };
  "host/reconnected": Record<string, never>;
}

export interface FromPage {
  "host/insert": { text: string };
}
