import { ArrowDown } from "lucide-preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { soon } from "../ui/backlog";
import { IconButton } from "../ui/controls";
import type { Chat } from "./chat";
import type { Turn } from "./turns";
import { TurnView, type TurnProps } from "./TurnView";
import { tr } from "./tr";

const WHEEL_MS = 500;
const NEAR_END_PX = 24;

export function Transcript({ chat, turns }: { chat: Chat; turns: Turn[] }) {
  const running = chat.running.value;
  const { scroller, following, follow, stay, onScroll, onWheel, onClick } = useFollowing();
  // The newest turns are drawn first, and the earlier ones one at a time.
  const [hidden, setHidden] = useState(turns.length - 2);
  const first = Math.max(0, Math.min(hidden, turns.length - 2));
  useLayoutEffect(() => (first ? soon(() => setHidden(first - 1)) : undefined), [first]);
  useLayoutEffect(() => {
    if (running) follow();
  }, [running]);
  const found = chat.found.value;
  useLayoutEffect(() => {
    // The turns above it must be there first, or they would push it away.
    const elements = [...(scroller.current?.querySelectorAll<HTMLElement>("[data-message]") ?? [])];
    const element = found && !first ? elements.findLast(({ dataset }) => dataset.message === found) : undefined;
    if (!element) return;
    stay();
    element.querySelector(".tool details")?.setAttribute("open", "");
    element.scrollIntoView({ block: "center" });
    element.classList.add("found");
    return () => element.classList.remove("found");
  }, [found, !first, turns.at(-1)?.key]);
  return (
    <div class="transcript">
      <div class="scroller" ref={scroller} onScroll={onScroll} onWheel={onWheel} onClick={onClick}>
        <div class="column" role="log" aria-label={tr("Conversation")} aria-busy={running || first > 0}>
          {turns.slice(first).map((turn, offset) => {
            const last = first + offset === turns.length - 1;
            return <StableTurn key={turn.key} chat={chat} turn={turn} last={last} live={last && running} />;
          })}
        </div>
      </div>
      {!following && (
        <div class="to-end">
          <IconButton icon={ArrowDown} label={tr("Go to the latest message")} onClick={follow} />
        </div>
      )}
    </div>
  );
}

function StableTurn(props: TurnProps) {
  return useMemo(() => <TurnView {...props} />, [props.turn, props.last, props.live]);
}

/** Keeps the end in view as the text grows, until the person scrolls up. */
function useFollowing() {
  const scroller = useRef<HTMLDivElement>(null);
  const state = useRef({ following: true, top: 0, height: 0 });
  const [following, setFollowing] = useState(true);
  const wheeledUpAt = useRef(-Infinity);

  function follow() {
    const element = scroller.current;
    if (!element) return;
    element.scrollTop = element.scrollHeight;
    state.current = { following: true, top: element.scrollTop, height: element.scrollHeight };
    setFollowing(true);
  }

  function stay() {
    state.current.following = false;
  }

  function onScroll() {
    if (!scroller.current) return;
    const { scrollTop: top, scrollHeight: height, clientHeight } = scroller.current;
    const before = state.current;
    // The position also falls when the content shrinks, which is not the person's doing.
    const movedUp = top < before.top && height >= before.height;
    const atEnd = height - top - clientHeight < NEAR_END_PX;
    const leaving = performance.now() - wheeledUpAt.current < WHEEL_MS;
    state.current = { following: !leaving && (atEnd || (before.following && !movedUp)), top, height };
    setFollowing(state.current.following);
  }

  // The wheel's scroll begins a moment later, and following the text meanwhile would cancel it.
  function onWheel({ deltaY }: WheelEvent) {
    wheeledUpAt.current = deltaY < 0 && scroller.current?.scrollTop ? performance.now() : -Infinity;
  }

  // What the person unfolds is read from its top. A receipt is short, and better brought into view.
  function onClick({ target }: Event) {
    if ((target as Element).closest("details:not([open], .receipt *) > summary")) stay();
  }

  useLayoutEffect(() => {
    const observer = new ResizeObserver(() => {
      onScroll();
      if (state.current.following) follow();
    });
    for (const element of [scroller.current, scroller.current?.firstElementChild]) {
      if (element) observer.observe(element);
    }
    return () => observer.disconnect();
  }, []);

  return { scroller, following, follow, stay, onScroll, onWheel, onClick };
}
