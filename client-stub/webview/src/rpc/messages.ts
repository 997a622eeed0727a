/** Pillion's generated messages, with those that LSP and the hosting editor add. */

import type * as Protocol from "@protocol";

export interface Progress {
  kind: "begin" | "report" | "end";
  title?: string;
  message?: string;
  percentage?: number;
}

export interface Action {
  title: string;
}

export interface Notifications extends Protocol.Notifications {
  "$/progress": { token: string | number; value: Progress };
  "window/showMessage": { type: number; message: string };
  "host/attach": { files?: Protocol.FileReference[]; text?: string };
  "host/navigate": { page: string };
}

export interface ClientRequests extends Protocol.ClientRequests {
  "window/showMessageRequest": { params: { message: string; actions?: Action[] }; result: Action | null };
  "window/workDoneProgress/create": { params: { token: string | number }; result: null };
  "window/showDocument": { params: { uri: string; external?: boolean }; result: { success: boolean } };
}
