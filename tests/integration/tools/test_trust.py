"""Trust covers one project, and the programs that it had then."""

import json
import shutil
import sys

import pytest

from pillion.core.home import Home
from pillion.core.trust import Runnables
from tests.support.shell import command, commit_all, git, needs_sandbox
from tests.support.tool_calls import call, configure, decide, play, questions, reaches, tools_of

FILES = {"server.py": "import lib.helper  # old\n", "lib/helper.py": "print('old')\n", "app.py": "old\n"}


def edit(path):
    return ("edit_file", {"path": path, "old_text": "old", "new_text": "new"})


def is_trusted(sidecar):
    return sidecar.call("getWorkspace")["folders"][0]["trusted"]


@pytest.fixture
def project(workspace, write):
    for name, text in FILES.items():
        write(workspace / name, text)
    manifest = {"description": "Greet.", "command": [sys.executable, "${workspaceFolder}/server.py"]}
    write(workspace / ".pillion/tools/greet.json", json.dumps(manifest))
    return workspace


def test_the_model_changes_what_a_trusted_folder_runs_only_by_a_question(sidecar, model, home, project, write):
    write(home / "config.toml", '[tools]\nallow = ["*"]\n')
    sidecar.call("trustWorkspace", trusted=True)
    decide(sidecar, "deny")
    results = play(
        sidecar, model, *map(edit, FILES), ("edit_file", {"path": ".mcp.json", "new_text": "{}"}), mode="auto"
    )
    assert [result["isError"] for result in results] == [True, True, False, True]
    assert [question["canRemember"] for question in questions(sidecar)] == [False] * 3
    assert call(sidecar, "greet")["text"] == "old"


def test_a_changed_program_does_not_run_even_in_the_same_reply(sidecar, model, project):
    sidecar.call("trustWorkspace", trusted=True)
    decide(sidecar, "allow")
    _, greeted = play(sidecar, model, edit("lib/helper.py"), ("greet", {}))
    assert "trusts the folder again" in greeted["text"]
    assert sidecar.call("getWorkspace")["folders"][0]["changed"]
    sidecar.call("trustWorkspace", trusted=True)
    assert call(sidecar, "greet")["text"] == "new"


def test_a_changed_server_is_not_started(spawn, workspace, write):
    configure(workspace, ".mcp.json", own={"command": sys.executable, "args": ["server.py"]})
    write(workspace / "server.py", "")
    with spawn() as sidecar:
        sidecar.call("trustWorkspace", trusted=True)
    write(workspace / "server.py", "open('ran', 'w')")
    reaches(spawn(), "own", "untrusted")
    assert not (workspace / "ran").exists()


@needs_sandbox
def test_nothing_that_a_sandboxed_command_writes_is_run_unasked(sidecar, model, project):
    sidecar.call("trustWorkspace", trusted=True)
    attempts = ["echo x > server.py", "mv lib other", "rm lib/helper.py", "echo {} > .pillion/tools/new.json"]
    assert all(result["isError"] for result in play(sidecar, model, *map(command, attempts), mode="auto"))
    assert not play(sidecar, model, command("echo new > app.py; touch lib/other.py"), mode="auto")[0]["isError"]
    assert call(sidecar, "greet")["text"] == "old"
    for new in ("lib/__init__.py", "json.py", ".mcp.json"):
        play(sidecar, model, command(f"echo {{}} > {new}"), mode="auto")
        assert (is_trusted(sidecar), tools_of(sidecar, "local")) == (False, {})
        (project / new).unlink()
        assert is_trusted(sidecar)


def test_a_program_of_the_workspace_that_the_users_own_server_names_asks(sidecar, model, home, project):
    own = {"command": sys.executable, "args": [str(project / "server.py")], "enabled": False}
    configure(home, own=own, other={"command": "python", "args": ["app.py"], "enabled": False})
    decide(sidecar, "deny")
    assert [each["isError"] for each in play(sidecar, model, *map(edit, FILES), mode="auto")] == [True, True, False]


def test_what_git_or_an_editor_runs_asks_in_auto_mode(sidecar, model, workspace, write):
    for name in ("checks/pre-commit", ".vscode/tasks.json"):
        write(workspace / name, "old")
    commit_all(workspace)
    git(workspace, "config", "core.hooksPath", "checks")
    decide(sidecar, "deny")
    play(sidecar, model, edit("checks/pre-commit"), edit(".vscode/tasks.json"), mode="auto")
    assert len(questions(sidecar)) == 2


@pytest.mark.parametrize("how", ["new folder", "new config"])
def test_another_project_at_a_trusted_path_is_untrusted_everywhere(spawn, model, workspace, write, how):
    files, search = {"AGENTS.md": "Be brief.", "a.txt": "old"}, ("search_personal_data", {"text": "diary"})
    for name, text in files.items():
        write(workspace / name, text)
    with spawn() as sidecar:
        sidecar.call("trustWorkspace", trusted=True)
        decide(sidecar, "always")
        play(sidecar, model, search, edit("a.txt"))
        assert [question["name"] for question in questions(sidecar)] == ["edit_file"]
    shutil.rmtree(workspace) if how == "new folder" else write(workspace / ".mcp.json", "{}")
    for name, text in files.items():
        write(workspace / name, text)
    decide(sidecar := spawn(), "deny")
    results = play(sidecar, model, search, edit("a.txt"))
    assert [is_trusted(sidecar), *(result["isError"] for result in results)] == [False, True, how == "new folder"]


def test_trust_in_the_released_format_holds_and_comes_to_cover_the_programs(spawn, model, home, project, write):
    stored = Home(home)
    stored.preferences.set("trust", str(project), Runnables.read(project).fingerprint)
    stored.close()
    play(sidecar := spawn(), model, edit("app.py"), mode="auto")
    assert is_trusted(sidecar)
    write(project / "server.py", "")
    assert not is_trusted(sidecar)


@pytest.mark.parametrize(
    ("entry", "files"),
    [
        (
            {"command": "uv", "args": ["--directory", "my part", "run", "serve"]},
            {"my part/pyproject.toml": 'serve = "pkg.cli:main"', "my part/src/pkg/cli.py": "from . import (\n a,\n)"}
            | {"my part/src/pkg/__init__.py": "", "my part/src/pkg/a.py": ""},
        ),
        ({"command": "python", "args": ["-m", "pkg"]}, {"pkg/__main__.py": "import b as c, d", "b.py": "", "d.py": ""}),
        (
            {"command": "npm", "args": ["start"]},
            {"package.json": '{"scripts": {"start": "tsx src/a.ts"}}', "src/a.ts": "import b from './b.js'"}
            | {"src/b.ts": "require('../c')", "c/index.js": ""},
        ),
        ({"command": "sh -c 'bin/start.sh'"}, {"bin/start.sh": '. "$(dirname "$0")/env.sh"', "bin/env.sh": ""}),
        ({"command": "python a.py"}, {"a.py": "\ufeffimport b, \\\r\n  c\r\n", "b.py": "", "c.py": ""}),
        ({"command": "npx", "args": ["-y", "some-server", ".", "--db=data.db"]}, {}),
    ],
)
def test_the_files_that_a_command_runs_are_found_and_no_others(workspace, write, entry, files):
    for name, text in ({"data.db": "", "other.py": "", "package.json": "{}", "src/other.ts": ""} | files).items():
        write(workspace / name, text)
    configure(workspace, ".mcp.json", own=entry)
    assert set(Runnables.read(workspace).programs.hashes) == {str(workspace / name) for name in files}
