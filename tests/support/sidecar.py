"""An independent JSON-RPC client that drives the real process. It shares no code with the product."""

import contextlib
import itertools
import json
import os
import subprocess
import threading
import time
from concurrent.futures import Future

from tests.support import processes
from tests.support.processes import PILLION


class RpcError(Exception):
    def __init__(self, error):
        super().__init__(error["message"])
        self.code, self.message, self.data = error["code"], error["message"], error.get("data") or {}
        self.kind = self.data.get("kind")


def eventually(condition, seconds=20):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.01)
    return value


class Peer:
    """`handlers` answer the sidecar's requests by method; one may raise RpcError. Subclasses supply `write`."""

    def __init__(self):
        self.handlers = {}
        self.notifications = []
        self.asked = []
        self.unmatched = []
        self._ids = itertools.count(1)
        self._waiting = {}

    def start(self, method, params=None, **fields):
        """Send a request. Returns a Future of the whole reply, with the request's `id`."""
        future = Future()
        future.id = next(self._ids)
        self._waiting[future.id] = future
        params = fields or params
        self.write(
            {"jsonrpc": "2.0", "id": future.id, "method": method, **({} if params is None else {"params": params})}
        )
        return future

    def finish(self, future, seconds=60):
        reply = future.result(seconds)
        if "error" in reply:
            raise RpcError(reply["error"])
        return reply["result"]

    def call(self, method, params=None, /, **fields):
        return self.finish(self.start(method, fields or params))

    def error(self, method, params=None, /, **fields):
        """The error of a request that must fail."""
        reply = self.start(method, fields or params).result(60)
        assert "error" in reply, reply
        return RpcError(reply["error"])

    def notify(self, method, params=None, /, **fields):
        self.write({"jsonrpc": "2.0", "method": method, "params": fields or params or {}})

    def heard(self, method):
        return [message.get("params") for message in list(self.notifications) if message["method"] == method]

    def events(self, kind=None):
        return [event for event in self.heard("chatEvent") if kind in (None, event["type"])]

    def initialize(self, *folders, **params):
        workspace = [{"uri": folder.as_uri(), "name": folder.name} for folder in folders] or None
        result = self.call(
            "initialize", {"processId": None, "capabilities": {}, "workspaceFolders": workspace, **params}
        )
        self.notify("initialized")
        return result

    def receive(self, message):
        if "method" not in message:
            future = self._waiting.pop(message["id"], None)
            future.set_result(message) if future else self.unmatched.append(message)
        elif "id" in message:
            self.asked.append(message)
            threading.Thread(target=self._answer, args=(message,), daemon=True).start()
        else:
            self.notifications.append(message)

    def _answer(self, request):
        try:
            if request["method"] not in self.handlers:
                raise RpcError({"code": -32601, "message": "unknown method"})
            reply = {"result": self.handlers[request["method"]](request.get("params"))}
        except RpcError as error:
            reply = {"error": {"code": error.code, "message": error.message}}
        with contextlib.suppress(OSError, ValueError):
            self.write({"jsonrpc": "2.0", "id": request["id"], **reply})

    def disconnected(self):
        while self._waiting:
            self._waiting.popitem()[1].set_exception(EOFError("the sidecar has gone"))


class Sidecar(Peer):
    def __init__(self, environment, command=(*PILLION, "serve"), cwd=None):
        super().__init__()
        self.process = processes.start(
            command, env={**os.environ, **environment}, cwd=cwd, stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        self.reading = threading.Event()
        self.reading.set()
        self._write_lock = threading.Lock()
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def write_raw(self, data):
        with self._write_lock:
            self.process.stdin.write(data)
            self.process.stdin.flush()

    def write(self, message):
        body = json.dumps(message).encode()
        self.write_raw(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))

    def read_frame(self):
        if not (header := self.process.stdout.readline()):
            return None
        while self.process.stdout.readline().strip():
            pass
        length = int(header.removeprefix(b"Content-Length: "))
        return body if len(body := self.process.stdout.read(length)) == length else None

    def _read(self):
        while self.reading.wait() and (frame := self.read_frame()):
            self.receive(json.loads(frame))
        self.disconnected()

    def kill(self):
        self.process.kill()
        self.close()

    def close(self):
        """Close its input, as an editor does, and return the exit status."""
        self.reading.set()
        with contextlib.suppress(OSError):
            self.process.stdin.close()
        try:
            return self.process.wait(20)
        finally:
            self.process.kill()
            self.process.wait()
            self._reader.join(5)
            self.process.stdout.close()

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.close()
