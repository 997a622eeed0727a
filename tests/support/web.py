"""`pillion ui` as a process, and a tab without a browser."""

import contextlib
import json
import os
import subprocess
import threading

from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from tests.support import processes
from tests.support.sidecar import PILLION, Peer


@contextlib.contextmanager
def running_ui(environment, folder, *options, command=PILLION):
    """Yields the address that it prints."""
    words = [*command, "ui", "--no-browser", *options]
    with processes.start(words, env={**os.environ, **environment}, cwd=folder, stdout=subprocess.PIPE) as process:
        try:
            yield process.stdout.readline().decode().strip()
        finally:
            process.terminate()


def socket_url(url):
    return url.replace("http:", "ws:").replace("/?", "/rpc?")


class SocketPeer(Peer):
    def __init__(self, url):
        super().__init__()
        self._exits = contextlib.ExitStack()
        self.socket = self._exits.enter_context(connect(socket_url(url), max_size=None, proxy=None))
        threading.Thread(target=self._read, daemon=True).start()

    def write(self, message):
        self.socket.send(json.dumps(message))

    def _read(self):
        with contextlib.suppress(ConnectionClosed):
            for frame in self.socket:
                self.receive(json.loads(frame))
        self.disconnected()

    def close(self):
        self._exits.close()

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.close()
