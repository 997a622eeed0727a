"""The table of rule formats. Its order is the order in which a folder's rules are merged."""

from dataclasses import dataclass

from pillion_protocol.receipt import RuleMode


@dataclass(frozen=True, eq=False)
class Format:
    # A file or a folder of them, from the workspace root.
    location: str
    # How the names of a folder's rules end. Empty when `location` is a file.
    suffixes: tuple[str, ...] = ()
    recursive: bool = False
    skipped_folders: tuple[str, ...] = ()
    # The header's keys. A format without `glob_key` has no header.
    glob_key: str | None = None
    mode_key: str | None = None
    # Keys by which the format's own tool narrows a rule, and Pillion cannot.
    unknown_scope_keys: tuple[str, ...] = ()
    # The mode when the header gives no scope. Without a description, `requested` becomes `manual`.
    unscoped: RuleMode = "always"
    # Found in any folder, for the files below that folder, and with `@path` imports.
    per_folder: bool = False
    replaces: str | None = None
    # A folder of this file's name is no fault: it is another row's, or no rule at all.
    may_be_folder: bool = False

    def holds(self, name: str) -> bool:
        """Whether this path from the root is one of the format's files."""
        if not self.suffixes:
            return name == self.location or (self.per_folder and name.endswith(f"/{self.location}"))
        folders = name.removeprefix(f"{self.location}/").split("/")[:-1]
        return (
            name.startswith(f"{self.location}/")
            and name.endswith(self.suffixes)
            and (not folders or (self.recursive and folders[0] not in self.skipped_folders))
        )


OVERRIDE = Format("AGENTS.override.md", per_folder=True, replaces="AGENTS.md")
FORMATS = (
    OVERRIDE,
    Format("AGENTS.md", per_folder=True),
    Format("CLAUDE.md", per_folder=True),
    Format(".claude/CLAUDE.md", per_folder=True),
    Format("GEMINI.md", per_folder=True),
    Format("QWEN.md", per_folder=True),
    Format(".goosehints", per_folder=True),
    Format(".rules", may_be_folder=True),
    Format(".cursorrules"),
    Format(".windsurfrules"),
    Format(".github/copilot-instructions.md"),
    Format(".junie/guidelines.md"),
    Format(".claude/rules", (".md",), recursive=True, glob_key="paths"),
    Format(".cline/rules", (".md", ".txt"), recursive=True, glob_key="paths"),
    Format(".clinerules", glob_key="paths", may_be_folder=True),
    Format(".clinerules", (".md", ".txt"), recursive=True, skipped_folders=("skills", "workflows"), glob_key="paths"),
    Format(".continue/rules", (".md",), glob_key="globs", mode_key="alwaysApply", unknown_scope_keys=("regex",)),
    Format(".cursor/rules", (".mdc",), recursive=True, glob_key="globs", mode_key="alwaysApply", unscoped="requested"),
    Format(".devin/rules", (".md",), glob_key="globs", mode_key="trigger", unscoped="manual"),
    Format(".github/instructions", (".instructions.md",), recursive=True, glob_key="applyTo", unscoped="requested"),
    Format(".kiro/steering", (".md",), recursive=True, glob_key="fileMatchPattern", mode_key="inclusion"),
    Format(".roo/rules", (".md", ".txt"), recursive=True),
    Format(".windsurf/rules", (".md",), glob_key="globs", mode_key="trigger", unscoped="manual"),
    Format("CLAUDE.local.md", per_folder=True),
)
FOLDER_FORMATS = {each.location: each for each in FORMATS if each.suffixes}
PER_FOLDER = tuple(each for each in FORMATS if each.per_folder)
# Files that the table does not find: those that a rule imports, and the user's own rules for one project.
IMPORTED = Format("", per_folder=True)
PRIVATE = Format("")


def format_of(name: str) -> tuple[Format, str] | None:
    """The format of a path from the root, and the folder that the rule is for."""
    found = max(
        (each for each in FORMATS if each.holds(name)),
        key=lambda each: (bool(each.suffixes), len(each.location)),
        default=None,
    )
    if found is None:
        return None
    return found, name.removesuffix(found.location).rstrip("/") if found.per_folder else ""
