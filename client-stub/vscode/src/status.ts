/** The rules switch in the status bar. While the sidecar is down it restarts it instead. */
import * as vscode from "vscode";

import type { Rules } from "pillion-client";
import { messageOf, tr } from "./language";
import type { Sidecar } from "./sidecar";

export function showRulesSwitch(sidecar: Sidecar): vscode.StatusBarItem {
  const item = vscode.window.createStatusBarItem("rules", vscode.StatusBarAlignment.Right, 100);
  item.name = tr("Pillion Rules");

  function show(text: string, tooltip: string, command: string, troubled: boolean): void {
    const backgroundColor = troubled ? new vscode.ThemeColor("statusBarItem.warningBackground") : undefined;
    Object.assign(item, { text, tooltip, command, backgroundColor });
    item.show();
  }

  function showRules(rules: Rules): void {
    const size = `${String(rules.length)}/${String(rules.maxLength)}`;
    const icon = rules.problem ? "warning" : rules.enabled ? "check" : "circle-slash";
    const state = rules.enabled ? tr("Rules on") : tr("Rules off");
    const hint = tr("Pillion's personal rules: {size} characters. Click to switch.", { size });
    show(`$(${icon}) ${state}`, rules.problem ?? hint, "pillion.switchRules", Boolean(rules.problem));
  }

  function showTrouble(message: string): void {
    show("$(warning) Pillion", `${message} ${tr("Click to restart.")}`, "pillion.restart", true);
  }

  sidecar.onFailed(showTrouble);
  sidecar.onStarted(() =>
    sidecar.call("getRules", {}).then(showRules, (error: unknown) => showTrouble(messageOf(error))),
  );
  sidecar.onNotification(({ method, params }) => {
    if (method === "rulesChanged" && params.scope === "global") showRules(params);
  });
  return item;
}
