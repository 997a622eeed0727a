"""A list that somebody typed as one piece of text."""

import re

from pillion.core.language import tr

_QUOTES = {'"': '"', "'": "'", "`": "`", "“": "”", "‘": "’"}
_BRACKETS = {"{": "}", "[": "]", "｛": "｝"}


def split_list(text: str) -> list[str]:
    """Splits on commas and line ends outside quotes and brackets. Raises ValueError when one is left open."""
    text = text.strip()
    if text[:1] == "［" and text[-1] == "］":
        text = f"[{text[1:-1]}]"
    if text[:1] == "[" and text[-1] == "]" and "]" not in text[1:-1].partition("[")[0]:
        text = text[1:-1]
    items, item = [], ""
    # The quote and brackets that are open, as the marks that would close them.
    awaited: list[str] = []
    for mark in text:
        if not awaited and mark in ",，、;；\n":
            items.append(item)
            item = ""
        elif awaited and mark == awaited[-1]:
            item += "" if awaited.pop() in _QUOTES.values() else mark
        elif not awaited and mark in _QUOTES and not item.strip():
            awaited.append(_QUOTES[mark])
        else:
            if mark in _BRACKETS and not item.endswith("\\"):
                awaited.append(_BRACKETS[mark])
            item += mark
    if awaited:
        raise ValueError(tr("a closing {awaited} is missing", awaited=awaited[-1]))
    # Items may still have their bullets, as in `globs: - *.py`.
    return [text for item in (*items, item) if (text := re.sub(r"^[-*]\s+", "", item.strip()))]
