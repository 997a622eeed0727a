/** Starts the process that the user's own settings name. */
import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { homedir } from "node:os";
import * as vscode from "vscode";

import { messageOf, tr } from "./language";

export const SETTINGS = ["pillion.command", "pillion.home", "pillion.environment"] as const;

/** The manifest's scope already keeps a workspace's settings out, and this does not rely on it. */
// eslint-disable-next-line @typescript-eslint/no-unnecessary-type-parameters
function userSetting<T>(name: (typeof SETTINGS)[number]): T | undefined {
  return vscode.workspace.getConfiguration().inspect<T>(name)?.globalValue;
}

export async function launch(): Promise<ChildProcess> {
  // Explorer's "Copy as path" adds the quotes.
  const written =
    userSetting<string>("pillion.command")
      ?.trim()
      .replace(/^"(.*)"$/, "$1") || "pillion";
  const home = userSetting<string>("pillion.home")?.trim();
  const extra = userSetting<Record<string, string>>("pillion.environment");
  try {
    const child = spawn(written.replace(/^~(?=[/\\])/, homedir), ["serve"], {
      // Started in the workspace, a relative name or PATH entry could pick one of its programs.
      cwd: homedir(),
      env: { ...process.env, ...extra, ...(home ? { PILLION_HOME: home } : {}) },
      windowsHide: true,
    });
    await once(child, "spawn");
    return child;
  } catch (cause) {
    const advice = tr(
      "Cannot start {written}. Install Pillion, or put its absolute path in the setting pillion.command.",
      { written },
    );
    throw new Error(`${advice} (${messageOf(cause)})`, { cause });
  }
}
