"""Files that get run without a question, so the model may not change them without one."""

import contextlib
import json
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from pillion.core.errors import Unreadable
from pillion.core.guard import is_within
from pillion.core.home import Home
from pillion.core.jsonc import parse_object
from pillion.core.language import tr
from pillion.core.program_files import program_files
from pillion.core.tool import Plan
from pillion.core.trust import MCP_FILES, TOOLS_FOLDER, Runnables, manifest_paths, once_trusted, read_texts
from pillion.tools.shell.git_folders import enclosing_repository, git_controls

# Editors, git's hook managers and other assistants run what these say.
_OF_OTHERS = (
    *(".claude/hooks", ".claude/settings.json", ".claude/settings.local.json", ".codex/config.toml"),
    *(".cursor/hooks.json", ".gemini/settings.json", ".githooks", ".husky", ".idea", ".lefthook.yml"),
    *(".pre-commit-config.yaml", ".vscode/settings.json", ".vscode/tasks.json", ".zed", "lefthook.yml"),
)


def run_by_others(root: Path) -> list[str]:
    """Whether they exist or not."""
    return [f"{root}/{name}" for name in _OF_OTHERS]


def run_by_pillion(home: Home, roots: Sequence[Path]) -> list[str]:
    """What the trusted folders in and around these roots run, and what the user's own servers and tools run there."""
    paths: list[str] = []
    programs = [program_files(root, configs) for root in roots if (configs := _own_commands_in(root, home))]
    for root in once_trusted(home):
        if any(root.is_relative_to(each) or each.is_relative_to(root) for each in roots):
            runnables = Runnables.read(root)
            runnables.complete_trust(home)
            paths += [f"{root}/{name}" for name in (*MCP_FILES, TOOLS_FOLDER)]
            programs.append(runnables.programs)
    return [*paths, *(path for each in programs for path in (*each.hashes, *each.packages))]


def _own_commands_in(root: Path, home: Home) -> dict[Path, str]:
    """The servers and tools of home that name the root, as if their texts stood in it."""
    found: dict[Path, str] = {}
    user = Path.home().as_posix()
    for path, text in read_texts([f"{home.path}/mcp.json", *manifest_paths(f"{home.path}/tools")]).items():
        entries = [text] if isinstance(text, str) else []
        if entries and path == home.path / "mcp.json":
            with contextlib.suppress(Unreadable):
                tables = [each for each in parse_object(entries.pop(), path).values() if isinstance(each, dict)]
                entries = [json.dumps(entry, ensure_ascii=False) for table in tables for entry in table.values()]
        for entry in entries:
            spelt = entry.replace("\\\\", "/").replace("${userHome}", user).replace("~/", f"{user}/")
            if root.as_posix() in spelt or "${workspace" in spelt:
                found[root / str(len(found))] = spelt.replace(root.as_posix(), "${workspaceFolder}")
    return found


def heeding_what_runs(plan: Plan, home: Home, roots: Sequence[Path]) -> Plan:
    """For a plan that changes files. Asks the disk."""
    changed = [Path(os.path.realpath(change.path)) for change in plan.changes]

    def touches(paths: Sequence[str]) -> bool:
        guarded = [Path(os.path.realpath(path)) for path in paths]
        return any(
            is_within(each, path) or (is_within(path, each) and path.exists()) for each in changed for path in guarded
        )

    if touches(run_by_pillion(home, roots)):
        reason = tr("An MCP server or a tool of yours runs this file, or is started by it.")
        return replace(plan, approval="everyTime", reason=" ".join(filter(None, [plan.reason, reason])))
    tops = filter(None, map(enclosing_repository, roots))
    of_git = [path for top in tops for path in git_controls(top / ".git").runs]
    if plan.approval == "ask" and touches([*of_git, *(path for root in roots for path in run_by_others(root))]):
        return replace(
            plan, approval="everyTime", reason=tr("Git, your editor or another assistant runs what this file says.")
        )
    return plan
