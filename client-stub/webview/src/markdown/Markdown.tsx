import type { MarkedToken } from "marked";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { soon } from "../ui/backlog";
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
  const latest = useRef(text);
  latest.current = text;
  const behind = !pieces.has(text);
  useEffect(() => {
    if (!behind) return;
    return soon(() => {
      pieces.advance(latest.current);
      setShown(pieces.all);
    });
  }, [behind, shown]);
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
