"""Files that get run without a question, so the model may not change them without one."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from pillion.core.guard import is_within
from pillion.core.home import Home
from pillion.core.language import tr
from pillion.core.tool import Plan
from pillion.core.trust import MCP_FILES, TOOLS_FOLDER, Runnables, once_trusted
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


def trusted_code(home: Home, roots: Sequence[Path]) -> list[str]:
    """What the trusted folders in and around these roots would run, their packages included."""
    paths: list[str] = []
    for root in once_trusted(home):
        if any(root.is_relative_to(each) or each.is_relative_to(root) for each in roots):
            runnables = Runnables.read(root)
            runnables.complete_trust(home)
            paths += [f"{root}/{name}" for name in (*MCP_FILES, TOOLS_FOLDER)]
            paths += [*runnables.programs.hashes, *runnables.programs.packages]
    return paths


def heeding_what_runs(plan: Plan, home: Home, roots: Sequence[Path]) -> Plan:
    """For a plan that changes files. Asks the disk."""
    changed = [Path(os.path.realpath(change.path)) for change in plan.changes]

    def touches(paths: Sequence[str]) -> bool:
        guarded = [Path(os.path.realpath(path)) for path in paths]
        return any(
            is_within(each, path) or (is_within(path, each) and path.exists()) for each in changed for path in guarded
        )

    if touches(trusted_code(home, roots)):
        reason = tr("This trusted folder runs this file as an MCP server or a tool, or starts one by it.")
        return replace(plan, approval="everyTime", reason=" ".join(filter(None, [plan.reason, reason])))
    tops = filter(None, map(enclosing_repository, roots))
    of_git = [path for top in tops for path in git_controls(top / ".git").runs]
    if plan.approval == "ask" and touches([*of_git, *(path for root in roots for path in run_by_others(root))]):
        return replace(
            plan, approval="everyTime", reason=tr("Git, your editor or another assistant runs what this file says.")
        )
    return plan
