"""Imports Pillion once, and forks a `pillion` process for each request on the socket that is its standard input.

Tests start more than a thousand, and nearly all of a start is importing.
"""

import atexit
import gc
import importlib
import json
import os
import signal
import socket
import sys
import time

MAX_REQUEST_BYTES = 200_000
_IMPORTED = """
    pillion.cli.acp pillion.cli.backend pillion.cli.chat pillion.cli.serve pillion.cli.ui pillion.commands.generated
    pillion.hosts.backend.serve pillion.providers.discovery pillion.providers.sse_handler pillion.tools.validation
    anyio._backends._asyncio alembic.command filelock httpcore keyring mcp psutil tomlkit uvicorn yaml
"""


def _next_request():
    """Returns only in a forked process. Its parent waits for it, and reports its id and then its exit status."""
    requests = socket.socket(fileno=os.dup(0))
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while True:
        request, descriptors, *_ = socket.recv_fds(requests, MAX_REQUEST_BYTES, 4)
        if not request:
            os._exit(0)
        if not os.fork():
            break
        for descriptor in descriptors:
            os.close(descriptor)
    requests.close()
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    *streams, report = descriptors
    if pid := os.fork():
        try:
            for stream in streams:
                os.close(stream)
            os.write(report, b"%d\n" % pid)
            os.write(report, b"%d\n" % os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
        finally:
            os._exit(0)
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
    for descriptor in descriptors:
        os.close(descriptor)
    return json.loads(request)


def _become(request):
    # A session of its own, or an approval would ask on the terminal of whoever runs the tests.
    os.setsid()
    os.chdir(request["cwd"])
    os.environ.clear()
    os.environ.update(request["env"])
    time.tzset()
    sys.argv[1:] = request["words"]
    # The old objects remember what kind of file they had.
    sys.stdin, sys.stdout = os.fdopen(0, closefd=False), os.fdopen(1, "w", closefd=False)
    sys.stderr = os.fdopen(2, "w", buffering=1, errors="backslashreplace", closefd=False)


def main():
    status = [1]

    def leave():
        """The last thing at exit. Freeing the modules would copy every page that is shared with the server."""
        try:
            sys.stdout.flush()
            sys.stderr.flush()
        finally:
            os._exit(status[0])

    atexit.register(leave)
    gc.disable()
    for name in _IMPORTED.split():
        importlib.import_module(name)
    gc.freeze()
    gc.enable()
    _become(_next_request())
    try:
        importlib.import_module("pillion.cli").main()
    except SystemExit as end:
        status[0] = end.code or 0


if __name__ == "__main__":
    main()
