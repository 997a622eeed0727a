import type { RulesFile } from "pillion-client";
import { attempt, say } from "../shell/notices";
import { tr } from "./tr";

/** Where no editor can show the file, the person gets its path. */
export function openFile(open: () => Promise<RulesFile>): void {
  attempt(async () => {
    const { path, shown } = await open();
    const action = {
      title: tr("Copy path"),
      run: () => attempt(() => navigator.clipboard.writeText(path)),
    };
    if (!shown) say({ text: tr("Open this file in your editor: {path}", { path }), action });
  });
}
