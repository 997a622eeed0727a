/** JSON-RPC with one load of the page. Its requests go to the sidecar, which was initialised by the extension. */
import { ErrorCode, Failure, type FromPage, Peer } from "pillion-client";
import type * as vscode from "vscode";

import { activeFile, insert } from "./editor";
import { attempt } from "./language";
import type { Sidecar } from "./sidecar";

export function relay(webview: vscode.Webview, sidecar: Sidecar, onGreeted: () => void) {
  return new Peer((message) => void webview.postMessage(message), {
    notified(method, params) {
      if (method === "host/insert") void attempt(() => insert((params as FromPage["host/insert"]).text));
    },
    async asked(method, params, withdrawn) {
      // A page that was refused must also hear of the next start.
      const handshake = await sidecar.handshake().finally(() => method === "initialize" && onGreeted());
      if (method === "initialize") return handshake;
      // Pillion's own methods only: the lifecycle and the documents are the extension's.
      if (!handshake?.capabilities.executeCommandProvider?.commands.includes(`pillion.${method}`)) {
        throw new Failure(`There is no method ${method}.`, undefined, {}, ErrorCode.methodNotFound);
      }
      const isTurn = method === "sendMessage" || method === "previewRequest";
      return sidecar.forward(method, isTurn ? { activeFile: activeFile(), ...(params as object) } : params, withdrawn);
    },
  });
}
