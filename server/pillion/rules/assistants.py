"""The table of other assistants, and where each reads a person's instructions for all projects."""

import os
import sys
from dataclasses import dataclass
from pathlib import Path

from pillion.core.errors import NotFound
from pillion.core.language import tr
from pillion.core.text import one_line

_XDG, _APPDATA = "$XDG_CONFIG_HOME", "$APPDATA"
_WINDOWS = sys.platform == "win32"


@dataclass(frozen=True)
class Assistant:
    name: str
    title: str
    # Its config folder: the first of these whose variable is set, or else the last.
    folders: tuple[str, ...]
    # Where a link goes, from that folder: the first of these that exists, or else the very first.
    files: tuple[str, ...]
    # What else it reads there: files, and folders with the row of `formats.FORMATS` that they are written in.
    other_files: tuple[str, ...] = ()
    rule_folder: tuple[str, str] | None = None
    # What a new file must start with, for the assistant to apply it always.
    header: str = ""
    # For the assistant's model, after the rules.
    note: str = ""
    # Characters in the whole file.
    max_length: int | None = None
    # A file in the folder that is read instead, when it has text.
    override: str | None = None
    # A file that is read only while the link's file does not exist, and the variables that turn that off.
    fallback: str | None = None
    no_fallback: tuple[str, ...] = ()
    # Whether `context.fileName` in its settings.json can name another file.
    renamable: bool = False

    def folder(self) -> Path:
        for written in self.folders[:-1]:
            variable, _, rest = written.removeprefix("$").partition("/")
            if value := os.environ.get(variable):
                return Path(os.path.abspath(os.path.expanduser(value)), rest)
        return Path(os.path.expanduser(self.folders[-1]))

    def is_moved(self) -> bool:
        """Whether a variable names its folder."""
        return self.folder() != Path(os.path.expanduser(self.folders[-1]))


ASSISTANTS = (
    Assistant(
        "claude",
        "Claude Code",
        ("$CLAUDE_CONFIG_DIR", "~/.claude"),
        ("CLAUDE.md",),
        rule_folder=("rules", ".claude/rules"),
    ),
    Assistant("codex", "Codex", ("$CODEX_HOME", "~/.codex"), ("AGENTS.md",), override="AGENTS.override.md"),
    Assistant(
        "opencode",
        "opencode",
        ("$OPENCODE_CONFIG_DIR", f"{_XDG}/opencode", "~/.config/opencode"),
        ("AGENTS.md",),
        fallback="~/.claude/CLAUDE.md",
        no_fallback=("OPENCODE_DISABLE_CLAUDE_CODE", "OPENCODE_DISABLE_CLAUDE_CODE_PROMPT"),
    ),
    Assistant("gemini", "Gemini CLI", ("$GEMINI_CLI_HOME/.gemini", "~/.gemini"), ("GEMINI.md",), renamable=True),
    Assistant(
        "qwen",
        "Qwen Code",
        ("$QWEN_HOME", "~/.qwen"),
        ("QWEN.md",),
        other_files=("AGENTS.md",),
        rule_folder=("rules", ".claude/rules"),
        renamable=True,
    ),
    Assistant(
        "copilot",
        "GitHub Copilot",
        ("$COPILOT_HOME", "~/.copilot"),
        ("instructions/pillion.instructions.md",),
        other_files=("copilot-instructions.md",),
        rule_folder=("instructions", ".github/instructions"),
        header='---\napplyTo: "**"\n---\n',
    ),
    Assistant(
        "cline",
        "Cline",
        ("$CLINE_DIR", "~/.cline"),
        ("rules/pillion.md",),
        other_files=("~/.agents/AGENTS.md",),
        rule_folder=("rules", ".cline/rules"),
    ),
    Assistant("windsurf", "Windsurf", ("~/.codeium/windsurf",), ("memories/global_rules.md",), max_length=6000),
    Assistant(
        "devin",
        "Devin",
        (*([f"{_APPDATA}/devin"] if _WINDOWS else []), "~/.config/devin"),
        ("AGENTS.md", "AGENT.md"),
    ),
    Assistant(
        "zed",
        "Zed",
        (*{"win32": [f"{_APPDATA}/Zed"], "darwin": []}.get(sys.platform, [f"{_XDG}/zed"]), "~/.config/zed"),
        ("AGENTS.md",),
    ),
    Assistant(
        "goose",
        "goose",
        (
            "$GOOSE_PATH_ROOT/config",
            f"{_APPDATA}/Block/goose/config" if _WINDOWS else f"{_XDG}/goose",
            "~/.config/goose",
        ),
        (".goosehints",),
        other_files=("AGENTS.md",),
    ),
    Assistant(
        "kiro", "Kiro", ("$KIRO_HOME", "~/.kiro"), ("steering/pillion.md",), rule_folder=("steering", ".kiro/steering")
    ),
    Assistant(
        "roo",
        "Roo Code",
        ("~/.roo",),
        ("rules/pillion.md",),
        rule_folder=("rules", ".roo/rules"),
        # Any file in ~/.roo/rules stops Roo Code from loading these two by itself.
        note="If the project has no .roo/rules folder, read its .roorules or .clinerules file and follow that too.",
    ),
)
BY_NAME = {assistant.name: assistant for assistant in ASSISTANTS}


def find_assistant(name: str) -> Assistant:
    if name.lower() not in BY_NAME:
        wanted, known = one_line(name, 64), ", ".join(BY_NAME)
        raise NotFound(tr("There is no assistant {wanted}. There are {known}.", wanted=wanted, known=known))
    return BY_NAME[name.lower()]


def with_tilde(path: Path | str) -> str:
    """A path as people write it."""
    user = Path(os.path.expanduser("~"))
    return f"~/{Path(path).relative_to(user).as_posix()}" if Path(path).is_relative_to(user) else str(path)
