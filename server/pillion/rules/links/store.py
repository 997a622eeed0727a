"""Which assistants are linked, and what `unlink` must know to leave no trace."""

from dataclasses import asdict, dataclass, field

from pillion.core.home import Home
from pillion.rules.assistants import BY_NAME, Assistant

_TOPIC = "rule link"


@dataclass
class Link:
    name: str
    # As they were when the person linked. An editor's Pillion often lacks the variables of their shell.
    folder: str
    path: str
    fallback: str | None = None
    # Whether the file and these folders are there only because of Pillion.
    made_file: bool = False
    made_folders: list[str] = field(default_factory=list)
    # The version in the history that holds the last hand edit of the block.
    kept_edit: str | None = None

    @property
    def assistant(self) -> Assistant:
        return BY_NAME[self.name]


class LinkStore:
    def __init__(self, home: Home) -> None:
        self._home = home

    def all(self) -> dict[str, Link]:
        stored = self._home.preferences.all(_TOPIC)
        return {name: Link(**stored[name]) for name in BY_NAME if name in stored}

    def save(self, link: Link) -> None:
        self._home.preferences.set(_TOPIC, link.name, asdict(link))

    def remove(self, link: Link) -> None:
        self._home.preferences.remove(_TOPIC, link.name)
