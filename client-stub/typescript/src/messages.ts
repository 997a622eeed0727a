/** What a client can hear and be asked: Pillion's own messages, and those of LSP that it uses. */

import type * as Protocol from "../../../protocol/generated.js";

export interface Progress {
  kind: "begin" | "report" | "end";
  title?: string;
  message?: string;
  percentage?: number;
}

export interface MessageAction {
  title: string;
}

export interface Notifications extends Protocol.Notifications {
  "$/progress": { token: string | number; value: Progress };
  "window/showMessage": { type: number; message: string };
}

export interface ClientRequests extends Protocol.ClientRequests {
  "window/showMessageRequest": { params: { message: string; actions?: MessageAction[] }; result: MessageAction | null };
  "window/workDoneProgress/create": { params: { token: string | number }; result: null };
  "window/showDocument": { params: { uri: string; external?: boolean }; result: { success: boolean } };
}

/** The params of LSP's `initialize` that Pillion reads. */
export interface Handshake {
  locale?: string;
  capabilities?: Record<string, unknown>;
  processId?: number;
  workspaceFolders?: { uri: string; name: string }[];
  initializationOptions?: {
    home?: string;
    /** Names an application that embeds Pillion, which then has its own conversations, prompt and tools. */
    host?: { name: string; prompt?: string; tools?: string[]; skills?: string[] };
  };
}
