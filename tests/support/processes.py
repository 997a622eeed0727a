"""Starting `pillion`: forked from a server that has imported it, where that makes no difference, and else afresh."""

import atexit
import contextlib
import functools
import json
import os
import select
import signal
import socket
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.support.environment import clean_environment

PILLION = [sys.executable, "-P", "-m", "pillion"]
# Python and the libraries read these as they start.
_STARTING_VARIABLES = ("PYTHON", "LANG", "LC_")
_use_forks = False


def use_forks():
    """For tests. Benchmarks time real starts."""
    global _use_forks
    _use_forks = sys.platform == "linux"


def _starting(environment):
    return {name: value for name, value in environment.items() if name.startswith(_STARTING_VARIABLES)}


@functools.cache
def _fork_server():
    """Its socket and its environment."""
    folder = tempfile.TemporaryDirectory()
    environment = clean_environment(Path(folder.name))
    ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    command = [sys.executable, "-P", Path(__file__).with_name("fork_server.py")]
    with theirs:
        options = {"stdin": theirs, "stdout": subprocess.DEVNULL}
        server = subprocess.Popen(command, env={**environment, "PYDANTIC_DISABLE_PLUGINS": "1"}, **options)
    for step in (folder.cleanup, server.wait, ours.close):
        atexit.register(step)
    return ours, environment


class Forked:
    """As much of `subprocess.Popen` as the tests use."""

    def __init__(self, words, env, cwd=None, stdin=None, stdout=None, stderr=None):
        self.args, self.returncode = words, None
        self.stdin = self.stdout = self.stderr = None
        descriptors = []
        with contextlib.ExitStack() as handed_over:
            for number, (name, given) in enumerate({"stdin": stdin, "stdout": stdout, "stderr": stderr}.items()):
                if given == subprocess.PIPE:
                    theirs, ours = os.pipe()[:: -1 if number else 1]
                    setattr(self, name, os.fdopen(ours, "rb" if number else "wb"))
                    handed_over.callback(os.close, theirs)
                else:
                    theirs = given.fileno() if given else number
                descriptors.append(theirs)
            reading, writing = os.pipe()
            handed_over.callback(os.close, writing)
            request = json.dumps({"words": words, "env": env, "cwd": os.path.abspath(cwd or ".")}, default=os.fspath)
            socket.send_fds(_fork_server()[0], [request.encode()], [*descriptors, writing])
        self._report = os.fdopen(reading, "rb", buffering=0)
        self.pid = int(self._report.readline())

    def wait(self, timeout=None):
        if self.returncode is None:
            if not select.select([self._report], [], [], timeout)[0]:
                raise subprocess.TimeoutExpired(self.args, timeout)
            with self._report:
                self.returncode = int(self._report.readline())
        return self.returncode

    def poll(self):
        with contextlib.suppress(subprocess.TimeoutExpired):
            return self.wait(0)

    def send_signal(self, number):
        if self.poll() is None:
            with contextlib.suppress(ProcessLookupError):
                os.kill(self.pid, number)

    terminate = functools.partialmethod(send_signal, signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)

    def __enter__(self):
        return self

    def __exit__(self, *error):
        for pipe in filter(None, (self.stdin, self.stdout, self.stderr)):
            with contextlib.suppress(BrokenPipeError):
                pipe.close()
        self.wait()


def start(command, env, **options):
    """As `subprocess.Popen`, in a session of its own."""
    if _use_forks and [*command[: len(PILLION)]] == PILLION and _starting(env) == _starting(_fork_server()[1]):
        return Forked([*command[len(PILLION) :]], env, **options)
    return subprocess.Popen(command, env=env, start_new_session=True, **options)


def run(command, env, cwd=None, stdin=""):
    """As `subprocess.run`, with its output as text."""
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)

    def feed():
        with contextlib.suppress(BrokenPipeError), process.stdin:
            process.stdin.write(stdin.encode())

    with start(command, env, cwd=cwd, **pipes) as process, ThreadPoolExecutor(3) as threads:
        threads.submit(feed)
        outputs = [threads.submit(pipe.read) for pipe in (process.stdout, process.stderr)]
        try:
            status = process.wait(120)
        finally:
            process.kill()
        return subprocess.CompletedProcess(command, status, *(each.result().decode() for each in outputs))
