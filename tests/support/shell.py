"""Running commands through a sidecar."""

import os
import shlex
import shutil
import subprocess
import sys

import psutil
import pytest

from tests.support.tool_calls import call, is_running

PYTHON = shlex.quote(sys.executable)
needs_sandbox = pytest.mark.skipif(
    not (shutil.which("bwrap") or sys.platform == "darwin"), reason="needs bubblewrap or sandbox-exec"
)


def run(sidecar, command, **arguments):
    return call(sidecar, "run_command", command=command, **arguments)


def command(text, **arguments):
    """A call for `play`."""
    return ("run_command", {"command": text, **arguments})


def git(folder, *words):
    identity = ("-c", "user.name=Tester", "-c", "user.email=tester@example.com")
    return subprocess.run(["git", *identity, *words], cwd=folder, check=True, capture_output=True, text=True).stdout


def commit_all(folder):
    for words in (["init", "-q"], ["add", "-Af"], ["commit", "-qm", "Start", "--allow-empty"]):
        git(folder, *words)


class Sleepers:
    """A command that leaves a child, and a grandchild in a session of its own that ignores SIGTERM."""

    def __init__(self):
        self._mark = f"sleeper-{os.urandom(6).hex()}"
        sleep = "import time; time.sleep(120)"
        escape = (
            f"import os, signal; os.fork() and os._exit(0); os.setsid(); signal.signal(15, signal.SIG_IGN); {sleep}"
        )
        self.script = f"{PYTHON} -S -c '{escape}' {self._mark}; {PYTHON} -S -c '{sleep}' {self._mark}"

    def alive(self):
        found = psutil.process_iter(["cmdline"])
        return [each.pid for each in found if (each.info["cmdline"] or [""])[-1] == self._mark and is_running(each.pid)]
