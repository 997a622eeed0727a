"""Messages for people, in English or Chinese. Each request runs with the language of its client."""

import contextlib
import os
import sys
from collections.abc import Iterator
from contextvars import ContextVar

_chinese: ContextVar[bool] = ContextVar("chinese", default=False)


@contextlib.contextmanager
def speaking(locale: str | None) -> Iterator[None]:
    token = _chinese.set((locale or "").lower().startswith("zh"))
    try:
        yield
    finally:
        _chinese.reset(token)


def system_locale() -> str:
    named = os.environ.get("LC_ALL") or os.environ.get("LC_MESSAGES") or os.environ.get("LANG")
    if sys.platform == "win32" and not named:
        import ctypes
        import locale

        named = locale.windows_locale.get(ctypes.windll.kernel32.GetUserDefaultUILanguage())
    return named or "en"


def tr(english: str, chinese: str) -> str:
    return chinese if _chinese.get() else english
