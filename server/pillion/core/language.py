"""Messages for people, in English or Chinese. Each request runs with the language of its client."""

import contextlib
import os
import sys
import tomllib
from collections.abc import Iterator
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Literal

Language = Literal["en", "zh"]
_language: ContextVar[Language] = ContextVar("language", default="en")


@contextlib.contextmanager
def speaking(locale: str | None) -> Iterator[None]:
    token = _language.set("zh" if (locale or "").lower().startswith("zh") else "en")
    try:
        yield
    finally:
        _language.reset(token)


def system_locale() -> str:
    named = os.environ.get("LC_ALL") or os.environ.get("LC_MESSAGES") or os.environ.get("LANG")
    if sys.platform == "win32" and not named:
        import ctypes
        import locale

        named = locale.windows_locale.get(ctypes.windll.kernel32.GetUserDefaultUILanguage())
    return named or "en"


def language() -> Language:
    return _language.get()


@cache
def catalogue(name: Language) -> dict[str, str]:
    """From each English message to its translation. The files are by subject."""
    files = (Path(__file__).parents[1] / "locales" / name).glob("*.toml")
    return {
        english: translated for file in files for english, translated in tomllib.loads(file.read_text("utf-8")).items()
    }


def tr(message: str, /, **values: object) -> str:
    """`message` must be a literal, so that the test of the catalogues finds it. `values` fill its `{names}`."""
    if (spoken := _language.get()) != "en":
        message = catalogue(spoken).get(message, message)
    return message.format(**values) if values else message
