"""The event loop never waits for a lock or a disk."""

import contextlib
import sqlite3
import sys

import filelock
import pytest

from tests.support import loop_watch
from tests.support.long_conversation import hold_conversation
from tests.support.model import Reply
from tests.support.sidecar import Sidecar, eventually
from tests.support.tool_calls import configure, decide, play, reaches, scripted


def test_the_main_paths_make_no_blocking_call_on_the_loop(model, home, workspace, write, tmp_path):
    log = write(tmp_path / "blocking.log", "")
    with contextlib.ExitStack() as running:

        def start():
            command = (sys.executable, "-P", loop_watch.__file__, "serve")
            sidecar = running.enter_context(Sidecar({**model.environment(), "LOOP_WATCH_LOG": str(log)}, command))
            sidecar.initialize(workspace)
            # Until then no request can be waiting. That it is not empty shows that the watch works.
            assert log.read_text()
            log.write_text("")
            return sidecar

        sidecar = hold_conversation(start, model, home, workspace, write)
        configure(home, notes=scripted())
        reaches(sidecar, "notes")
        decide(sidecar, "always")
        results = play(
            sidecar,
            model,
            ("edit_file", {"path": "app.py", "old_text": "1", "new_text": "2"}),
            ("search_files", {"pattern": "print"}),
            ("list_files", {}),
            ("run_command", {"command": "echo made > made.txt"}),
            ("remember", {"line": "Be brief."}),
            ("search_personal_data", {"text": "dentist"}),
            ("mcp__notes__echo", {"text": "hi"}),
            conversationId="c",
        )
        assert [result["text"] for result in results if result["isError"]] == []
        sidecar.call("saveRules", content="New rules")
        for method in ("getRules", "toggleRules", "listRules", "listSkills", "listTools", "listModels", "getSettings"):
            sidecar.call(method)
        sidecar.call("listConversations", query="app")
        for method in ("previewRequest", "getConversation", "listChanges", "undoChanges", "deleteConversation"):
            sidecar.call(method, conversationId="c")
        assert not log.read_text(), "\n".join(sorted(set(log.read_text().splitlines())))


@pytest.mark.parametrize("held", ["rules", "state.db"])
def test_a_save_that_waits_for_another_process_holds_up_no_cancel(sidecar, model, home, held):
    sidecar.call("saveRules", content="First")
    model.script(Reply("Part", ending="hang"))
    turn = sidecar.start("sendMessage", text="Go", conversationId="c")
    eventually(lambda: sidecar.events("text"))
    with contextlib.ExitStack() as other_process:
        if held == "rules":
            other_process.enter_context(filelock.FileLock(home / "locks" / "rules"))
        else:
            other_process.enter_context(contextlib.closing(sqlite3.connect(home / "state.db"))).execute(
                "BEGIN IMMEDIATE"
            )
        save = sidecar.start("saveRules", content="Second")
        sidecar.call("cancelTurn", conversationId="c")
        assert model.last.hung_up.wait(30)
        assert not save.done()
    sidecar.finish(save)
    turn.result(30)
    assert sidecar.call("getRules")["content"] == "Second"
