"""Each promise of the sandbox, against files and listeners that the test sets up."""

import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from pillion.tools.shell.surveys import MIN_FOLDERS
from tests.support.shell import PYTHON, command, commit_all, git, needs_sandbox, run
from tests.support.sidecar import eventually
from tests.support.tool_calls import call, play

pytestmark = needs_sandbox
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="bubblewrap's way")


def succeeds(sidecar, command):
    result = run(sidecar, command)
    assert result["data"] == {"exitCode": 0, "sandboxed": True}, result["text"]
    return result["text"].removesuffix("[Exit code 0]")


def test_only_the_workspace_and_a_temporary_folder_can_be_written(sidecar, workspace, tmp_path, write):
    write(tmp_path / "other" / "a.txt", "old")
    (workspace / "link").symlink_to(tmp_path / "other")
    succeeds(sidecar, "echo new > a.txt && echo kept > $TMPDIR/b.txt")
    assert (succeeds(sidecar, "cat $TMPDIR/b.txt"), (workspace / "a.txt").read_text()) == ("kept\n", "new\n")
    for target in ("../new.txt", "link/a.txt", "~/.bashrc", tmp_path / "other" / "a.txt"):
        result = run(sidecar, f"echo new > {target}")
        assert (result["isError"], "set unsandboxed" in result["text"]) == (True, True), target
    assert (tmp_path / "other" / "a.txt").read_text() == "old"
    assert not any(path.exists() for path in (tmp_path / "new.txt", tmp_path / "user" / ".bashrc"))


def test_the_sandbox_is_blamed_only_where_it_may_be_the_cause(spawn, tmp_path, write):
    write((root := tmp_path / "my project") / ".env", "A=1")
    write(tmp_path / "user" / "notes.txt", "a")
    sidecar = spawn(folders=[root])
    own = ["echo 1 test failed; false", "echo a | grep b", "test -f a", "cd a", f"cat '{root}/a'", "no-such-program"]
    met = ["cat ~/notes.txt", "test -f ../user/notes.txt", "grep A= .env", "touch ~/a 2>&1 | tail", "sh -c 'exit 7'"]
    assert [each for each in (*own, *met) if "It ran in a sandbox" in run(sidecar, each)["text"]] == met


def test_what_a_user_keeps_in_dotfiles_works(spawn, model, workspace, tmp_path, write):
    user, kept = tmp_path / "user", tmp_path / "user" / "dotfiles"
    write(kept / "gitconfig", "[include]\npath = ~/.gitconfig.local\n[core]\nexcludesFile = ~/dotfiles/ignore\n")
    write(user / ".gitconfig.local", '[user]\nname = Local\n[url "https://me:hunter@example.com/"]\ninsteadOf = a:\n')
    write(kept / "greet" / "SKILL.md", "---\nname: greet\ndescription: Greets.\n---\nRun hello.\n")
    for path, text in {"ignore": "*.swp", "tool": "echo tool", "greet/hello": "echo hello", "diary": "hunter"}.items():
        write(kept / path, text)
    (kept / "tool").chmod(0o755)
    write(workspace / "attributes", "")
    links = {".gitconfig": "gitconfig", "bin/tool": "tool", ".claude/skills/greet": "greet"}
    for link, target in (links | {".config/git/attributes": workspace / "attributes"}).items():
        (user / link).parent.mkdir(parents=True, exist_ok=True)
        (user / link).symlink_to(kept / target)
    commit_all(workspace)
    sidecar = spawn({**model.environment(), "PATH": f"{user}/bin:{os.environ['PATH']}"})
    script = "touch a.swp; git status -s; git config user.name; tool; sh ~/.claude/skills/greet/hello"
    assert succeeds(sidecar, script) == "Local\ntool\nhello\n"
    assert sys.platform != "linux" or "hunter" not in succeeds(sidecar, "tr : ' ' < ~/.gitconfig.local")
    # A link that leads through the workspace must not let a command choose what it sees.
    (user / ".tool-versions").symlink_to(workspace / "attributes")
    succeeds(sidecar, f"ln -sf {kept}/diary attributes")
    assert "hunter" not in run(sidecar, f"cat {kept}/diary")["text"]


@linux_only
def test_a_server_in_the_background_is_reached_by_later_commands_alone(sidecar, model, workspace, write):
    with socket.create_server(("127.0.0.1", 0)) as own:
        # It can take this port only if its network is not the host's.
        address = own.getsockname()
        serve = f"s = socket.create_server({address}); open('up', 'w')\nwhile True: s.accept()[0].send(b'served')"
        write(workspace / "serve.py", f"import socket; {serve}")
        write(workspace / "ask.py", f"import socket; print(socket.create_connection({address}).recv(9).decode())")
        assert "cannot open its ports" in run(sidecar, f"{PYTHON} -S serve.py", background=True)["text"]
        eventually((workspace / "up").exists)
        assert succeeds(sidecar, f"{PYTHON} -S ask.py") == "served\n"
        assert "refused" in play(sidecar, model, command(f"{PYTHON} -S ask.py"), mode="plan")[0]["text"]


def test_git_can_be_read_but_no_hook_or_config_written(sidecar, workspace, write):
    for folder in (workspace / "vendor" / "inner", workspace):
        write(folder / "a.txt", "old\n")
        write(folder / "checks" / "pre-commit", "old")
        commit_all(folder)
    git(workspace, "config", "core.hooksPath", "checks")
    git(workspace, "remote", "add", "origin", "https://me:hunter@example.com/a.git")
    before = {path: path.read_bytes() for path in workspace.rglob("*") if path.is_file() and path.name != "a.txt"}
    for attempt in (
        "echo x > .git/hooks/pre-commit",
        "git config core.fsmonitor x",
        "echo x > .git/commondir",
        "mv .git old",
        "echo x > checks/pre-commit",
        "echo x > vendor/inner/.git/hooks/pre-commit",
        "ln .git/config copy && echo x >> copy",
    ):
        assert run(sidecar, attempt)["isError"], attempt
    assert {
        path: path.read_bytes() for path in workspace.rglob("*") if path.is_file() and path.name != "a.txt"
    } == before
    assert "-old\n+new" in succeeds(sidecar, "echo new > a.txt; git status -s && git log && git diff")
    assert sys.platform != "linux" or "hunter" not in succeeds(sidecar, "git remote -v; rev .git/config | rev")


def test_a_new_repository_stays_only_if_it_runs_nothing(sidecar, workspace):
    assert "was renamed" in succeeds(sidecar, "git init -q && echo x > .git/hooks/pre-commit")
    succeeds(sidecar, "git init -q inner && git -C inner config core.fsmonitor x && git init -q plain")
    eventually(lambda: (workspace / "inner" / ".git-from-sandbox").exists())
    assert list(workspace.rglob(".git")) == [workspace / "plain" / ".git"]


def test_new_hooks_and_editor_tasks_are_set_aside(sidecar, workspace):
    commit_all(workspace)
    git(workspace, "config", "core.hooksPath", "checks")
    succeeds(sidecar, "mkdir checks .vscode && touch checks/pre-commit .vscode/tasks.json")
    found = {path.name for path in (*workspace.glob("checks*"), *workspace.glob(".vscode/*"))}
    assert found == {"checks-from-sandbox", "tasks.json-from-sandbox"}


def test_a_repository_made_with_consent_outlasts_a_background_command(sidecar, workspace):
    started = run(sidecar, "git init -q a && git -C a config core.pager x; touch made; sleep 100", background=True)
    eventually((workspace / "made").exists)
    run(sidecar, "git init -q b && git -C b config core.pager x", unsandboxed=True)
    call(sidecar, "check_command", id=started["data"]["id"], stop=True)
    sidecar.close()
    assert list(workspace.rglob(".git")) == [workspace / "b" / ".git"]


def test_a_workspace_inside_a_folder_of_tools_is_kept_as_safe(spawn, model, workspace, tmp_path, write):
    write((root := workspace / "inner") / ".env", "hunter")
    commit_all(root)
    sidecar = spawn({**model.environment(), "PATH": f"{workspace}:{os.environ['PATH']}"}, [root])
    result = run(sidecar, "cat .env; git config core.pager x")
    assert (result["isError"], "hunter" in result["text"]) == (True, False)


def test_git_works_in_a_subfolder_and_in_a_worktree(spawn, workspace, tmp_path, write):
    write(workspace / "part" / "a.txt", "old\n")
    write(workspace / ".env", "A=hunter\n")
    commit_all(workspace)
    git(workspace, "worktree", "add", "-q", str(tmp_path / "tree"))
    for top, root in ((workspace, workspace / "part"), (tmp_path / "tree", tmp_path / "tree")):
        sidecar = spawn(folders=[root])
        assert succeeds(sidecar, f"echo new > {top}/part/a.txt; git diff --name-only") == "part/a.txt\n"
        assert "hunter" not in run(sidecar, f"cat {top}/.env")["text"]
        assert run(sidecar, f"touch {workspace}/b.txt || git config core.pager x")["isError"]


def test_no_listener_of_the_host_can_be_reached(spawn, model, workspace):
    with tempfile.TemporaryDirectory() as short, socket.create_server(("127.0.0.1", 0)) as port:
        # So that the socket's folder is in sight.
        os.mkdir(f"{short}/run")
        sidecar = spawn({**model.environment(), "PATH": f"{short}:{os.environ['PATH']}"})
        listeners = {("AF_INET", port.getsockname()): port}
        for address in (f"{short}/run/s", *([f"\0{short}"] if sys.platform == "linux" else [])):
            listeners["AF_UNIX", address] = socket.create_server(address, family=socket.AF_UNIX)
        for (family, address), listener in listeners.items():
            (workspace / "connect.py").write_text(f"import socket; socket.socket(socket.{family}).connect({address!r})")
            with listener:
                listener.setblocking(False)
                assert "no network" in run(sidecar, f"{PYTHON} connect.py")["text"]
                with pytest.raises(BlockingIOError):
                    listener.accept()
                assert not run(sidecar, f"{PYTHON} connect.py", unsandboxed=True)["isError"]
                listener.accept()[0].close()


def test_no_key_is_in_sight(spawn, model, home, workspace, tmp_path, write):
    user = tmp_path / "user"
    write(home / "config.toml", '# hunter\n[tools]\ndeny_paths = ["data/private/*.csv"]\n')
    write(workspace / ".cursorignore", "drafts/\n")
    files = [
        *(workspace / name for name in (".env", "deep/er/id_rsa", "data/private/a.csv", "drafts/a.md", "local.conf")),
        *(user / ".ssh" / "id_rsa", user / "diary.txt", tmp_path / "other" / "a.txt"),
    ]
    for file in files:
        write(file, "hunter")
    (workspace / ".env.local").symlink_to("local.conf")
    sidecar = spawn({**model.environment(), "OPENAI_API_KEY": "hunter", "DATABASE_URL": "hunter"})
    look = f"env; cat /proc/*/environ {home}/config.toml {' '.join(map(str, files))}; grep -r hunt. ."
    assert "hunter" not in run(sidecar, look)["text"]
    assert "hunter" not in run(sidecar, "env", unsandboxed=True)["text"]
    run(sidecar, "mv .env a; ln .env b; mv data c; mv drafts d; echo > .cursorignore; umount .env; echo x > .env")
    write(workspace / "deep" / "new.pem", "hunter")
    assert "hunter" not in run(sidecar, look)["text"]
    assert [file.read_text() for file in files] == ["hunter"] * len(files)


def test_a_secret_that_is_new_in_a_large_workspace_is_hidden_at_once(sidecar, home, workspace, write):
    for number in range(MIN_FOLDERS):
        (workspace / str(number)).mkdir()
    write(workspace / "0" / ".cursorignore", "")
    write(workspace / "0" / "a.txt", "")
    write(workspace / "1" / "b.txt", "")
    for secret, rule in (
        ("2/.env", None),
        ("3/new/deep/.env", None),
        ("3/new/deep/id_rsa", None),
        ("0/a.txt", (workspace / "0" / ".cursorignore", "a.txt")),
        ("1/b.txt", (home / "config.toml", '[tools]\ndeny_paths = ["b.txt"]')),
    ):
        for _ in range(3):
            succeeds(sidecar, "sleep 0.03")
        write(workspace / secret, "hunter")
        if rule:
            write(*rule)
        assert "hunter" not in run(sidecar, f"cat {secret}")["text"], secret


def test_a_home_inside_the_workspace_is_hidden(spawn, model, workspace, write):
    write(workspace / "home" / "notes.txt", "hunter")
    sidecar = spawn({**model.environment(), "PILLION_HOME": str(workspace / "home")})
    result = run(sidecar, "cat home/*; echo x > home/mcp.json")
    assert (result["isError"], "hunter" in result["text"]) == (True, False)
    assert not (workspace / "home" / "mcp.json").exists()


def test_a_skills_script_runs_and_nothing_else_of_home_is_seen(sidecar, home, write):
    skill = home / "skills" / "greet"
    write(skill / "SKILL.md", "---\nname: greet\ndescription: Greets.\n---\nRun hello.py.\n")
    write(skill / "hello.py", "print('hello')")
    for file in (skill / "key.pem", home / "notes.txt"):
        write(file, "hunter")
    assert succeeds(sidecar, f"{PYTHON} {skill}/hello.py") == "hello\n"
    result = run(sidecar, f"cat {skill}/key.pem {home}/*; echo x > {skill}/hello.py")
    assert (result["isError"], "hunter" in result["text"]) == (True, False)


def test_a_further_folder_can_be_lent_without_its_secrets(sidecar, home, tmp_path, write):
    write(tmp_path / "data" / "a.txt", "open")
    write(tmp_path / "data" / ".env", "hunter")
    write(home / "config.toml", f"[tools]\nsandbox_read = [{json.dumps(str(tmp_path / 'data'))}]\n")
    text = run(sidecar, "cat ../data/a.txt ../data/.env")["text"]
    assert ("open" in text, "hunter" in text) == (True, False)


def test_pytest_runs_in_a_virtual_environment(sidecar, workspace, write):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", workspace / ".venv"], check=True)
    [packages] = workspace.glob(".venv/lib/*/site-packages")
    write(packages / "lent.pth", str(Path(pytest.__file__).parents[1]))
    test = "import multiprocessing\ndef test_a(tmp_path):\n    multiprocessing.Lock()\n    (tmp_path / 'a').touch()\n"
    write(workspace / "test_a.py", test)
    assert "1 passed" in succeeds(sidecar, ". .venv/bin/activate && PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 python -m pytest")


@linux_only
@pytest.mark.skipif(not shutil.which("npm"), reason="needs npm")
def test_npm_test_runs_with_a_server_of_its_own(sidecar, workspace, write):
    write(workspace / "package.json", '{"scripts": {"test": "node test.js"}}')
    write(workspace / ".npmrc", "fund=false\n")
    server = "require('http').createServer((_, reply) => reply.end('served')).listen(8123, '127.0.0.1', async () => {"
    client = "console.log(await (await fetch('http://127.0.0.1:8123')).text()); process.exit() })"
    write(workspace / "test.js", server + client)
    assert "\nserved" in succeeds(sidecar, "npm test")
