"""Changing config.toml: all that was asked or nothing, in the file's own encoding and line ends."""

import codecs
import contextlib
from collections.abc import Iterator
from typing import Any

from pillion.core.errors import Conflict, InvalidInput
from pillion.core.files import overwrite, read_bytes
from pillion.core.home import Home
from pillion.core.language import tr
from pillion.core.settings import Settings
from pillion.core.text import with_lf
from pillion.core.toml_edit import Keys, with_value

_MARKED_ENCODINGS = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}


class ConfigDraft:
    def __init__(self, settings: Settings, text: str) -> None:
        # The file as it would be saved now.
        self.settings = settings
        self.text = text

    def set(self, keys: Keys, value: Any) -> None:
        """None removes a value or a table, and `{}` makes a table unless it is there."""
        written: Any = self.settings.values
        for name in keys[:-1]:
            if not isinstance(written := written.get(name, {}), dict):
                raise InvalidInput(tr("{name} is a value, not a table.", name=name))
        if isinstance(written.get(keys[-1]), dict) and not isinstance(value, dict | None):
            raise InvalidInput(tr("{name} is a table, not a value.", name=keys[-1]))
        text = with_value(self.text, keys, value)
        self.settings, self.text = Settings(self.settings.path, with_lf(text)), text


@contextlib.contextmanager
def edit_config(home: Home, expected_revision: str | None = None) -> Iterator[ConfigDraft]:
    """Blocks. The draft is saved at the end, unless the body raises: that is where to check `draft.settings`."""
    with home.lock("config"):
        settings = home.settings()
        if expected_revision not in (None, settings.revision):
            message = tr("The settings have changed since you opened them. Nothing was saved.")
            raise Conflict(message, revision=settings.revision)
        data = b""
        with contextlib.suppress(FileNotFoundError):
            data = read_bytes(home.config_path)
        mark = next((mark for mark in _MARKED_ENCODINGS if data.startswith(mark)), b"")
        encoding = _MARKED_ENCODINGS.get(mark, "utf-8")
        text = data.removeprefix(mark).decode(encoding, errors="replace")
        if with_lf(text) != settings.text:
            raise Conflict(tr("The settings have changed since you opened them. Nothing was saved."))
        # TOML has no line that ends in a lone CR.
        draft = ConfigDraft(settings, settings.text if "\r" in text.replace("\r\n", "") else text)
        yield draft
        if draft.settings.text != settings.text:
            overwrite(home.config_path, mark + draft.text.encode(encoding))
