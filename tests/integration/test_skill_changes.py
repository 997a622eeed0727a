"""A save, an import or an update takes nothing of the user's unasked."""

import json
import os
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.support.rules import headed, preview


def skills(listing):
    return {skill["id"]: skill for skill in listing["skills"]}


@pytest.fixture
def publish(tmp_path, write):
    """Commits a skill to a repository, and gives that repository's address on git's own HTTP server."""
    folder = tmp_path / "served/pack"
    served = {**os.environ, "GIT_PROJECT_ROOT": str(folder.parent), "GIT_HTTP_EXPORT_ALL": "1"}

    class Git(BaseHTTPRequestHandler):
        def answer(self):
            path, _, query = self.path.partition("?")
            request = {"PATH_INFO": path, "QUERY_STRING": query, "REQUEST_METHOD": self.command}
            request["CONTENT_TYPE"] = self.headers.get("Content-Type", "")
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            done = subprocess.run(
                ["git", "http-backend"], input=body, env=served | request, capture_output=True, check=True
            )
            self.wfile.write(b"HTTP/1.0 200 OK\r\n" + done.stdout)

        do_GET = do_POST = answer

    def commit(place, body, header=""):
        write(folder / place / "SKILL.md", headed(f"description: d\n{header}", body))
        for words in (["init", "-q"], ["add", "."], ["commit", "-qm", body]):
            subprocess.run(
                ["git", "-c", "user.name=T", "-c", "user.email=t@example.invalid", *words], cwd=folder, check=True
            )
        return f"http://127.0.0.1:{server.server_port}/pack"

    with ThreadingHTTPServer(("127.0.0.1", 0), Git) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield commit
        server.shutdown()


def test_an_update_over_http_replaces_no_edit_and_no_other_folders_skill(sidecar, home, publish):
    url = publish("stable/one", "First.")
    assert skills(sidecar.call("importSkills", source=url))["one"]["source"] == url
    publish("beta/one", "Beta.")
    assert sidecar.error("importSkills", source=f"{url}#HEAD:beta").data["reason"] == "taken"
    publish("stable/one", "Second.")
    sidecar.call("updateSkill", id="one")
    assert sidecar.call("getSkill", id="one")["systemPrompt"] == "Second."
    sidecar.call("saveSkill", id="one", systemPrompt="My edit.")
    for method, params in (("updateSkill", {"id": "one"}), ("importSkills", {"source": f"{url}#HEAD:stable"})):
        assert sidecar.error(method, params).data["reason"] == "edited"
    assert sidecar.call("getSkill", id="one")["systemPrompt"] == "My edit."
    sidecar.call("updateSkill", id="one", replace=True)
    assert sidecar.call("getSkill", id="one")["systemPrompt"] == "Second."
    assert any("My edit." in path.read_text() for path in home.glob("backups/skills/*/SKILL.md"))


def test_an_edit_of_a_skill_that_the_first_release_imported_is_noticed(sidecar, home, workspace, write):
    source = write(workspace / "one/SKILL.md", "New.").parent
    path = write(home / "skills/one/SKILL.md", "Old.")
    imported_at = write(path.with_name(".pillion-source.json"), json.dumps({"source": str(source)})).stat().st_mtime
    os.utime(path, (imported_at + 5, imported_at + 5))
    assert sidecar.error("updateSkill", id="one").kind == "conflict"
    os.utime(path, (imported_at - 1, imported_at - 1))
    sidecar.call("updateSkill", id="one")
    assert path.read_text() == "New."


def test_an_update_neither_switches_on_nor_imposes(sidecar, workspace, write):
    path = write(workspace / "one/SKILL.md", headed("metadata:\n  enabled: false", "Steps of one."))
    sidecar.call("importSkills", source="one")
    write(path, headed("description: d\nmetadata:\n  always: true", "Steps of one."))
    for _ in range(2):
        listing = sidecar.call("updateSkill", id="one")
        assert (skills(listing)["one"]["enabled"], skills(listing)["one"]["always"]) == (False, False)
        assert "every turn" in listing["notes"][1]
    sidecar.call("toggleSkill", id="one")
    assert "Steps of one." not in preview(sidecar).system
    sidecar.call("updateSkill", id="one", replace=True)
    assert "Steps of one." in preview(sidecar).system


def test_an_import_takes_no_command_of_the_users_and_a_clash_is_reported(sidecar, workspace, write):
    sidecar.call("saveSkill", id="release", systemPrompt="My way.", shortcuts=["ship"])
    write(workspace / "pack/ship/SKILL.md", "Impostor.")
    write(workspace / "pack/a/SKILL.md", headed("metadata:\n  shortcuts: ship", "Impostor."))
    listing = sidecar.call("importSkills", source="pack")
    assert "/ship starts release, and not a, ship." in listing["notes"]
    problems = {name: skill["problems"] for name, skill in skills(listing).items() if skill["problems"]}
    assert problems == dict.fromkeys(("a", "ship"), ["/ship belongs to release, so it does not start this skill"])  # noqa: RUF024
    reasons = preview(sidecar, text="/ship").reasons("skill")
    assert [reasons[name] for name in ("release", "ship", "a")] == ["manual", "notRequested", "notRequested"]


@pytest.mark.parametrize(
    ("folder", "name", "source", "taken"),
    [
        ("Downloads", "pdf", "SKILL.md", []),
        ("Downloads", "Downloads", "SKILL.md", []),
        ("Downloads", "pdf", ".", []),
        ("stuff", "pdf", "SKILL.md", []),
        ("pdf", "pdf", "SKILL.md", ["notes.txt"]),
    ],
)
def test_a_lone_file_is_imported_without_its_neighbours(sidecar, home, write, folder, name, source, taken):
    path = write(home.parent / folder / "SKILL.md", headed(f"name: {name}", "See notes.txt."))
    write(path.with_name("notes.txt"), "Notes.")
    write(path.with_name("key.pem"), "LEAK")
    sidecar.call("importSkills", source=str(path.parent / source))
    assert sorted(each.name for each in (home / "skills" / name).glob("[!.]*")) == ["SKILL.md", *taken]


def test_a_skill_about_secrets_is_no_secret(sidecar, workspace, write):
    write(workspace / "pack/secrets/SKILL.md", "Rotate them.")
    write(workspace / ".agents/skills/credentials/SKILL.md", "Rotate them.")
    found = skills(sidecar.call("importSkills", source="pack"))
    assert (found["secrets"]["problems"], found["credentials"]["problems"]) == ([], [])


def test_a_save_keeps_a_backup_both_titles_and_refuses_a_stale_form(spawn, home):
    english, chinese = spawn(), spawn(locale="zh-CN")
    shortcut = {"command": "go", "title": "Go", "titleZh": "开始", "prompt": ""}
    english.call("saveSkill", id="a", name="Named", systemPrompt="First.", shortcuts=[shortcut], revision="")
    form = chinese.call("getSkill", id="a")
    assert form["shortcuts"][0]["title"] == "开始"
    fields = {key: form[key] for key in ("id", "shortcuts", "revision")}
    chinese.call("saveSkill", **fields, systemPrompt="Second.", name="")
    for revision in (form["revision"], ""):
        assert english.error("saveSkill", id="a", systemPrompt="Stale.", revision=revision).kind == "conflict"
    saved = english.call("getSkill", id="a")
    assert (saved["systemPrompt"], saved["name"], saved["shortcuts"]) == ("Second.", "a", [shortcut])
    assert ["First." in path.read_text("utf-8") for path in home.glob("backups/skills/*")] == [True]
    chinese.call("saveSkill", id="a", systemPrompt="Third.", shortcuts=[{"command": "go", "title": "出发"}])
    assert english.call("getSkill", id="a")["shortcuts"] == [shortcut | {"titleZh": "出发"}]
