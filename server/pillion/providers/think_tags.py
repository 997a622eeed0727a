"""A reply that begins with `<think>` begins with its reasoning. The same tag later on is text."""

from typing import Literal

from pillion_protocol.dialog import Delta

_OPEN, _CLOSE = "<think>", "</think>"


def begun_tag(text: str, tag: str) -> int:
    """How many of the text's last characters may be the start of the tag."""
    start = text.rfind(tag[0], -len(tag) + 1)
    return len(text) - start if start >= 0 and tag.startswith(text[start:]) else 0


class ThinkTags:
    def __init__(self) -> None:
        self._place: Literal["before", "inside", "after", "answer"] = "before"
        self._space: list[str] = []
        self._held = ""

    def feed(self, delta: Delta) -> list[Delta]:
        if self._place == "answer":
            return [delta]
        text, self._held = self._held + delta.text, ""
        deltas = []
        if self._place == "before":
            start = text.lstrip()
            self._space.append(text[: len(text) - len(start)])
            if not start.startswith(_OPEN):
                self._held = start
                return [] if _OPEN.startswith(start) else self.flush()
            self._place, self._space, text = "inside", [], start.removeprefix(_OPEN)
        if self._place == "inside":
            thought, closed, text = text.partition(_CLOSE)
            if closed:
                self._place = "after"
            elif begun := begun_tag(thought, _CLOSE):
                thought, self._held = thought[:-begun], thought[-begun:]
            deltas = [Delta(type="reasoning", text=thought)] if thought else []
        if self._place == "after" and (text := text.lstrip()):
            self._place = "answer"
            deltas.append(Delta(type="text", text=text))
        return deltas

    def flush(self) -> list[Delta]:
        """What was held back in case it began a tag."""
        text = "".join([*self._space, self._held])
        deltas = [Delta(type="reasoning" if self._place == "inside" else "text", text=text)] if text else []
        self._place, self._space, self._held = "answer", [], ""
        return deltas
