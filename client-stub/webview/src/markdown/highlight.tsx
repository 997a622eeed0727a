/** The grammars outweigh the rest of the page, so they load with the first block of code. */

import type { RootContent } from "hast";
import { common, createLowlight } from "lowlight";
import type { ComponentChild } from "preact";

const lowlight = createLowlight(common);

function element(node: RootContent): ComponentChild {
  if (node.type !== "element") return node.type === "text" ? node.value : null;
  return <span class={(node.properties.className as string[]).join(" ")}>{node.children.map(element)}</span>;
}

export function highlight(code: string, language: string): ComponentChild {
  return <>{lowlight.registered(language) ? lowlight.highlight(language, code).children.map(element) : code}</>;
}
