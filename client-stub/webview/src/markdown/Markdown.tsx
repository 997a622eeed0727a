import type { MarkedToken } from "marked";
import { useEffect, useMemo, useState } from "preact/hooks";
import { elements } from "./elements";
import { Pieces } from "./pieces";

/** Markdown that may still be growing. It catches up with its text by one slice a frame. */
export function Markdown({ text }: { text: string }) {
  const [pieces] = useState(() => {
    const fresh = new Pieces();
    fresh.advance(text);
    return fresh;
  });
  const [shown, setShown] = useState(pieces.all);
  useEffect(() => {
    if (pieces.has(text)) return;
    pieces.advance(text);
    setShown(pieces.all);
  }, [text, shown]);
  return (
    <div class="markdown">
      {shown.map((blocks, place) => (
        <Piece key={place} blocks={blocks} />
      ))}
    </div>
  );
}

function Piece({ blocks }: { blocks: MarkedToken[] }) {
  return useMemo(() => <div class="piece">{elements(blocks)}</div>, [blocks]);
}
