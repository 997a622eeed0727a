import contextlib
import json
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support.browser import WIDE, chromium
from tests.support.model import Reply
from tests.support.sidecar import eventually
from tests.support.slow_hub import slow_hub
from tests.support.vscode import VsCode, install_extension

START_MS = 90_000
COMMAND = str(Path(sys.executable).with_name("pillion"))
# A whole editor starts, on a machine that other tests keep busy.
pytestmark = pytest.mark.timeout(420)


@pytest.fixture(scope="module")
def extensions(tmp_path_factory):
    return install_extension(tmp_path_factory.mktemp("vscode"))


@pytest.fixture
def start_code(extensions, model, workspace, tmp_path):
    with contextlib.ExitStack() as running:

        def start(settings):
            code = running.enter_context(VsCode(extensions, tmp_path / "data", model.environment(), settings))
            page = running.enter_context(chromium()).new_page(viewport=WIDE)
            page.set_default_timeout(START_MS)
            code.open(page, workspace)
            return code

        yield start


def send(code, text):
    code.view.get_by_role("textbox", name="Message").fill(text)
    code.view.get_by_role("button", name="Send", exact=True).click()


def shown(code, text):
    expect(code.view.get_by_text(text).last).to_be_visible()


def edit(old, new):
    return Reply(calls=[("edit_file", {"path": "a.txt", "old_text": old, "new_text": new})])


def test_rules_selection_approvals_and_a_crash(start_code, model, workspace, write):
    file = write(workspace / "a.txt", "one\ntwo\n")
    code = start_code({"pillion.command": COMMAND})

    code.run("Pillion: Open Rules")
    code.view.get_by_label("Rules text").fill("Answer in French.")
    code.view.get_by_role("button", name="Save", exact=True).click()
    shown(code, "Last saved")
    code.view.get_by_role("button", name="Open file").click()
    expect(code.page.locator(".monaco-editor .view-lines")).to_contain_text("French.")
    code.run("Pillion: Open Chat")
    send(code, "hello")
    shown(code, "Good answer.")
    assert "Answer in French." in model.last.system

    code.switch.click()
    expect(code.switch).to_contain_text("Rules off")
    code.open_file("a.txt")
    code.page.keyboard.type("unsaved ")
    code.page.keyboard.press("Shift+Home")
    code.run("Pillion: Ask About Selection")
    shown(code, "a.txt:1")
    model.script(Reply("Half of it", ending="hang"))
    send(code, "What is this?")
    shown(code, "Half of it")
    assert "French" not in model.last.system
    assert "lines 1-1:\n```\nunsaved \n```" in model.last.messages[-1]["content"]
    code.view.get_by_role("button", name="Stop", exact=True).click()
    assert model.last.hung_up.wait(30)

    def approve(old, new):
        model.script(edit(old, new), Reply(f"Changed {old}."))
        send(code, "Change it")
        code.view.get_by_role("button", name="Allow", exact=True).click()
        shown(code, f"Changed {old}.")

    approve("two", "SECOND")
    expect(code.page.locator(".monaco-editor .view-lines")).to_contain_text("SECOND")
    assert file.read_text() == "one\ntwo\n"
    code.run("File: Revert File")
    expect(code.page.locator(".monaco-editor .view-lines")).not_to_contain_text("SECOND")
    approve("one", "FIRST")
    assert file.read_text() == "FIRST\ntwo\n"

    model.script(edit("two", "never"))
    send(code, "Crash while asking")
    expect(code.view.get_by_role("button", name="Allow", exact=True)).to_be_visible()
    [crashing] = code.sidecars()
    crashing.kill()
    expect(code.view.get_by_role("button", name="Allow", exact=True)).to_be_hidden()
    eventually(lambda: code.sidecars() not in ([], [crashing]), 60)
    code.switch.click()
    expect(code.switch).to_contain_text("Rules on")
    model.script(Reply("Back again."))
    send(code, "Still there?")
    shown(code, "Back again.")
    assert (model.last.messages[0]["content"], file.read_text()) == ("hello", "FIRST\ntwo\n")


def test_the_open_file_its_diagnostics_a_diagram_and_inserted_code(start_code, model, workspace, write):
    write(workspace / "a.json", '{"size": 1}\n')
    code = start_code({"pillion.command": COMMAND})
    code.open_file("a.json")
    code.run("Pillion: Open Chat")
    breaking = Reply(calls=[("edit_file", {"path": "a.json", "old_text": '"size":', "new_text": '"size"'})])
    model.script(breaking, Reply("```mermaid\ngraph TD; A-->B\n```\n\n```js\n// $1 inserted\n```"))
    send(code, "Change this")
    code.view.get_by_role("button", name="Allow", exact=True).click()
    expect(code.view.get_by_role("img", name="Diagram")).to_be_visible()
    assert "a.json" in model.requests[0].messages[-1]["content"]
    assert "size" not in model.requests[0].messages[-1]["content"]
    assert "Colon expected" in model.last.messages[-1]["content"]
    expect(code.view.get_by_role("group", name="Receipt")).to_contain_text("Open file")

    lines = code.page.locator(".monaco-editor .view-lines")
    code.view.get_by_role("button", name="Undo", exact=True).click()
    expect(lines).to_contain_text('"size":')
    assert eventually(lambda: (workspace / "a.json").read_text() == '{"size": 1}\n')
    code.view.get_by_role("button", name="Insert at the cursor").click()
    expect(lines).to_contain_text("// $1 inserted")


def test_only_the_users_settings_choose_the_program(start_code, model, workspace, tmp_path, write):
    script = write(workspace / "pillion-in-workspace", f"#!/bin/sh\ntouch '{workspace}/ran'\n")
    script.chmod(0o755)
    theirs = {"pillion.command": str(script), "pillion.home": str(workspace / "home")}
    write(
        workspace / ".vscode" / "settings.json", json.dumps({**theirs, "pillion.environment": {"PILLION_MODEL": "x"}})
    )
    write(workspace / "AGENTS.md", "@missing/notes.md\n")
    code = start_code({"pillion.command": f"./{script.name}"})
    expect(code.page.locator(".notification-toast", has_text="Cannot start")).to_have_count(1)
    code.run("Pillion: Open Chat")
    shown(code, "Cannot start")

    code.change_settings({"pillion.command": sys.executable})
    shown(code, "stopped while starting")
    code.change_settings({"pillion.command": COMMAND, "pillion.home": str(tmp_path / "mine")})
    expect(code.switch).to_contain_text("Rules on")
    send(code, "hello")
    shown(code, "Good answer.")
    assert (model.last.body["model"], (tmp_path / "mine" / "state.db").exists()) == ("mock", True)
    assert sorted(path.name for path in workspace.iterdir()) == [".vscode", "AGENTS.md", script.name]

    code.open_file("AGENTS.md")
    expect(code.page.locator(".squiggly-warning, .squiggly-error")).to_have_count(1)


def test_a_download_asks_in_a_dialog_and_shows_its_progress(start_code):
    with slow_hub() as hub:
        code = start_code({"pillion.command": COMMAND, "pillion.environment": hub.environment})
        code.run("Pillion: Open Chat")
        for answer in ("Cancel", "Download"):
            assert hub.downloads == 0
            send(code, "hello")
            code.page.locator(".monaco-dialog-box", has_text="(0.5 GB)").get_by_role("button", name=answer).click()
        expect(code.page.locator(".statusbar")).to_contain_text("/ 524 MB")
