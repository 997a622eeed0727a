"""Run by scripts/check-install, once the embedded engine and the backend's libraries have been taken out."""

import os
import subprocess

from tests.support.model import Reply
from tests.support.sidecar import Sidecar


def test_a_provider_works_with_tools_and_records(pillion, model, workspace):
    model.script(Reply(calls=[("list_files", {}), ("search_personal_data", {"text": "tea"})]))
    with Sidecar(model.environment(), [pillion, "serve"]) as sidecar:
        sidecar.initialize(workspace)
        assert sidecar.call("sendMessage", text="hi")["text"] == "Good answer."
        results = sidecar.events("toolResult")
    assert [event["isError"] for event in results] == [False, False], results


def test_what_needs_the_engine_says_that_it_is_missing(pillion, workspace):
    for words in (["chat", "hi"], ["records", "index"]):
        result = subprocess.run([pillion, *words], env=os.environ, cwd=workspace, input=b"", capture_output=True)
        assert result.returncode
        assert b"has no build for this platform" in result.stderr, result.stderr
        assert b"Traceback" not in result.stderr
