"""Importing, updating and removing skills, with the real git."""

import json
import subprocess
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from pillion.skills.git import split_source
from tests.support.rules import headed, preview


def own(listing):
    return {skill["id"]: skill for skill in listing["skills"] if skill["origin"] == "home"}


@pytest.fixture
def repository(tmp_path, write):
    """A folder, and a function that commits a version of its two skills."""
    folder = tmp_path / "pack"

    def git(*words):
        command = ["git", "-c", "user.name=T", "-c", "user.email=t@example.invalid", *words]
        return subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout.strip()

    def commit(version):
        for name in ("one", "two"):
            write(folder / "skills" / name / "SKILL.md", headed(f"name: {name}\ndescription: d", f"{name} {version}"))
        git("init", "-q")
        git("add", ".")
        git("commit", "-qm", version)
        git("tag", version)
        return git("rev-parse", "HEAD")

    return folder, commit


def test_a_git_import_is_pinned_until_it_is_updated(sidecar, home, repository):
    folder, commit = repository
    first = commit("v1")
    assert {name: s["commit"] for name, s in own(sidecar.call("importSkills", source=folder.as_uri())).items()} == {
        "one": first,
        "two": first,
    }
    second = commit("v2")
    assert "one v1" in preview(sidecar, skills=["one"]).system
    assert [skill["commit"] for skill in own(sidecar.call("updateSkill", id="one")).values()] == [second, first]
    system = preview(sidecar, skills=["one", "two"]).system
    assert ("one v2" in system, "two v1" in system) == (True, True)
    assert list(own(sidecar.call("removeSkill", id="two"))) == ["one"]
    assert sorted(path.read_text()[-7:-1] for path in home.glob("backups/skills/*/SKILL.md")) == ["one v1", "two v1"]
    assert [path.name for path in (home / "skills").iterdir()] == ["one"]


def test_a_tag_a_commit_or_a_folder_can_be_named(sidecar, repository):
    folder, commit = repository
    first, _ = commit("v1"), commit("v2")
    for ref in ("v1", first, first[:8]):
        imported = own(sidecar.call("importSkills", source=f"{folder.as_uri()}#{ref}:skills/two"))
        assert {name: skill["commit"] for name, skill in imported.items()} == {"two": first}
    for fragment in ("v9", "v1:../..", "v1:none"):
        assert sidecar.error("importSkills", source=f"{folder.as_uri()}#{fragment}").kind == "notFound"
    for source in (f"{folder.as_uri()}#--help", "", "ftp://127.0.0.1/x"):
        assert sidecar.error("importSkills", source=source).code == -32602


def test_a_plain_web_server_will_do_and_a_password_is_never_shown(sidecar, repository):
    folder, commit = repository
    first = commit("v1")
    subprocess.run(["git", "update-server-info"], cwd=folder, check=True)
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        address = f"127.0.0.1:{server.server_port}"
        imported = own(sidecar.call("importSkills", source=f"http://me:hunter2@{address}/.git"))["one"]
        refusal = sidecar.error("importSkills", source=f"http://me:hunter2@{address}/none.git")
        server.shutdown()
    assert (imported["commit"], imported["source"]) == (first, f"http://{address}/.git")
    assert (address in refusal.message, "hunter2" in refusal.message) == (True, False)


def test_a_folder_with_skills_manifests_and_a_broken_one(sidecar, home, workspace, write):
    pack = workspace / "pack"
    write(pack / "a/SKILL.md", headed("description: d"))
    write(pack / "a/scripts/run.py", "print(1)")
    write(pack / "broken/SKILL.md", b"\0")
    write(pack / "package.json", "{}")
    manifests = [{"id": "b", "systemPrompt": "B.", "requiredTools": ["x"]}, {"id": "../c", "systemPrompt": "C."}]
    write(pack / "more.json", json.dumps(manifests).encode("utf-8-sig"))
    result = sidecar.call("importSkills", source="pack")
    assert {name: skill["missingTools"] for name, skill in own(result).items()} == {"a": [], "b": ["x"]}
    assert (len(result["notes"]), (home / "skills/a/scripts/run.py").read_text()) == (3, "print(1)")
    assert "JSON" in sidecar.error("importSkills", source=str(write(workspace / "bad.json", "{"))).message
    assert sidecar.error("importSkills", source=str(pack / "a/scripts")).kind == "notFound"


def test_an_import_never_overwrites_the_users_skill_unasked(sidecar, home, repository):
    folder, commit = repository
    commit("v1")
    sidecar.call("saveSkill", id="two", systemPrompt="My own.")
    assert sidecar.error("importSkills", source=str(folder)).kind == "conflict"
    assert (list(own(sidecar.call("listSkills"))), sidecar.error("updateSkill", id="two").code) == (["two"], -32602)
    assert list(own(sidecar.call("importSkills", source=str(folder), replace=True))) == ["one", "two"]
    assert "My own." in next(home.glob("backups/skills/*/SKILL.md")).read_text()


@pytest.mark.skipif(sys.platform == "win32", reason="links and modes differ on Windows")
def test_links_out_of_a_repository_are_not_copied_and_files_are_private(sidecar, home, tmp_path, repository, write):
    folder, commit = repository
    write(folder / "skills/one/run.sh", "true").chmod(0o755)
    (folder / "skills/one/key").symlink_to(write(tmp_path / "key", "LEAK"))
    commit("v1")
    assert "skills/one/key" in sidecar.call("importSkills", source=folder.as_uri())["notes"][1]
    modes = {path.name: path.stat().st_mode & 0o777 for path in (home / "skills/one").iterdir()}
    assert modes == {"SKILL.md": 0o600, "run.sh": 0o700, ".pillion-source.json": 0o600}


def test_the_command_line(cli, repository):
    folder, commit = repository
    assert commit("v1")[:12] in cli("skills", "import", folder.as_uri()).stdout
    commit("v2")
    cli("skills", "update", "one")
    cli("skills", "off", "one")
    cli("skills", "remove", "two")
    assert cli("skills", "show", "one").stdout == "one v2\n"
    assert [line.split() for line in cli("skills").stdout.splitlines() if " home " in line] == [
        ["one", "home", "off", "d"]
    ]
    assert cli("skills", "on", "two").returncode == 1


@pytest.mark.parametrize(
    ("page", "folder"),
    [
        ("tree/main", ""),
        ("tree/main/skills/%E5%91%A8%E6%8A%A5/", "skills/周报"),
        ("blob/main/skills/pdf/SKILL.md?plain=1", "skills/pdf"),
        ("-/tree/main/skills?ref_type=heads", "skills"),
    ],
)
def test_an_address_copied_from_a_browser(page, folder):
    assert split_source(f"https://git.test/team/pack/{page}") == ("https://git.test/team/pack", "main", folder)


def test_a_manifests_shortcut_may_be_a_bare_command(sidecar, model, workspace, write):
    write(workspace / "one.json", json.dumps({"id": "plan", "systemPrompt": "先看索引。", "shortcuts": ["/查"]}))
    sidecar.call("importSkills", source="one.json")
    sidecar.call("sendMessage", text="/查 订单表")
    assert "先看索引。" in model.last.system
