import type { RulesFile } from "@protocol";
import { tr } from "../language";
import { attempt, say } from "../shell/notices";

/** Where no editor can show the file, the person gets its path. */
export function openFile(open: () => Promise<RulesFile>): void {
  attempt(async () => {
    const { path, shown } = await open();
    const action = {
      title: tr("Copy path", "复制路径"),
      run: () => attempt(() => navigator.clipboard.writeText(path)),
    };
    if (!shown) say({ text: tr(`Open this file in your editor: ${path}`, `请在编辑器中打开：${path}`), action });
  });
}
