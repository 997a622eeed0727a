"""Small facts about text that several subjects need."""

import difflib
import hashlib
import re
from collections.abc import Iterable

_NOT_TEXT = re.compile("[\x00-\x08\x0e-\x1a\x1c-\x1f\ud800-\udfff]")
_BACKTICKS = re.compile("`{3,}")


def sha256(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()


def is_text(text: str) -> bool:
    """False for the control characters of binary data and for lone surrogates."""
    return _NOT_TEXT.search(text) is None


def encodable(text: str) -> str:
    """With a `?` for each lone surrogate, such as a file name's stray byte, which can be neither stored nor sent."""
    return text if text.isascii() else text.encode(errors="replace").decode()


def with_lf(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def as_last_drawn(text: str) -> str:
    """Of a line that a program drew again and again, such as a progress bar, only the last state stays."""
    if "\r" not in text:
        return text
    return "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in text.split("\n"))


def lines_with_ends(text: str) -> list[str]:
    """Only a line feed ends a line, where `splitlines` would also cut at a form feed or U+2028."""
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def fenced(text: str, label: str = "") -> str:
    """The text, unchanged, in a Markdown fence longer than any inside it, so that it cannot close the fence."""
    fence = "`" * (max(map(len, _BACKTICKS.findall(text)), default=2) + 1)
    body = text.removesuffix("\n")
    return f"{fence}{label}\n{body}\n{fence}"


def one_line(text: str, limit: int) -> str:
    line = " ".join(text[: limit * 8].split())
    return line if len(line) <= limit else line[: limit - 1] + "…"


def size_of(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode(errors="replace"))


def estimate_tokens(text: str) -> int:
    """Errs high: three bytes of UTF-8 are a Chinese character, or less than an English token."""
    return size_of(text) // 3


def suggestion(word: str, known: Iterable[str]) -> str:
    close = difflib.get_close_matches(word[:100], list(known), n=1, cutoff=0.7)
    return f" (did you mean {close[0]}?)" if close else ""
