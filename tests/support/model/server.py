"""The server: it records each request, and plays the next reply of its script."""

import contextlib
import json
import select
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.model.replies import Reply


@dataclass
class Request:
    path: str
    headers: dict
    raw: bytes
    client_port: int
    at: float = field(default_factory=time.monotonic)
    hung_up: threading.Event = field(default_factory=threading.Event)

    @property
    def body(self):
        return json.loads(self.raw)

    @property
    def system(self):
        body = self.body
        return body.get("system") or body.get("instructions") or body["messages"][0]["content"]

    @property
    def messages(self):
        """Without the system message."""
        body = self.body
        return body.get("input") or [message for message in body["messages"] if message["role"] != "system"]

    @property
    def tool_names(self):
        return [tool.get("function", tool)["name"] for tool in self.body.get("tools", [])]


class Vendor:
    """The rules of a server. This one has none."""

    kind = "openai"
    model = "mock"

    def look_up(self, request):
        """The Reply to a request that is not for the model itself, or None if it is."""
        if request.raw and request.path != "/api/show":
            return None
        models = {"data": [{"id": "mock"}, {"id": "mock-large"}]}
        return Reply.json(200, models) if request.path.partition("?")[0] == "/v1/models" else Reply.json(404, {})

    def refusal(self, request):
        """The Reply that refuses the request, if any does."""

    def adapt(self, request, reply):
        """The scripted reply as this server would give it."""
        return reply


class MockModel(ThreadingHTTPServer):
    """Plays the script in order, then `default`. Either may hold functions from a Request to a Reply.

    A request that the vendor refuses is in `requests` and in `refused`, and takes nothing from the script.
    """

    daemon_threads = True
    request_queue_size = 1024

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests = []
        self.refused = []
        self.lookups = []
        self.vendor = Vendor()
        self.replies = []
        self.default = Reply(["Good", " answer."])
        self.closing = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def script(self, *replies):
        self.replies += replies

    @property
    def last(self):
        return self.requests[-1]

    def environment(self, kind=None):
        kind = kind or self.vendor.kind
        return {"PILLION_PROVIDER": kind, "PILLION_BASE_URL": self.url, "PILLION_MODEL": self.vendor.model}

    def answer(self, request):
        if reply := self.vendor.look_up(request):
            self.lookups.append(request)
            return reply
        self.requests.append(request)
        if reply := self.vendor.refusal(request):
            self.refused.append((request, b"".join(reply.raw).decode()))
            return reply
        reply = self.replies.pop(0) if self.replies else self.default
        return self.vendor.adapt(request, reply(request) if callable(reply) else reply)

    def __exit__(self, *error):
        self.closing.set()
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *arguments):
        pass

    def handle(self):
        with contextlib.suppress(ConnectionError):
            super().handle()

    def do_GET(self):
        request = self._request(b"")
        self.server.lookups.append(request)
        reply = self.server.vendor.look_up(request)
        self.send_whole(reply.status, b"".join(reply.raw))

    def _request(self, raw):
        headers = {name.lower(): value for name, value in self.headers.items()}
        return Request(self.path, headers, raw, self.client_address[1])

    def send_whole(self, status, body):
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def do_POST(self):
        raw = self.rfile.read(int(self.headers["Content-Length"]))
        if len(raw) < int(self.headers["Content-Length"]):
            raise ConnectionResetError
        reply = self.server.answer(request := self._request(raw))
        self.close_connection = reply.ending in ("drop", "hang")
        if reply.status:
            self.send_response(reply.status)
            for name, value in {"Content-Type": "text/event-stream", **reply.headers}.items():
                self.send_header(name, value)
            self.send_header("Transfer-Encoding", "chunked")
            self.end_headers()
            self._stream(reply, request)
        while reply.ending == "hang" and not self.server.closing.is_set() and not self._hung_up(request, 0.05):
            pass

    def _hung_up(self, request, seconds):
        if select.select([self.connection], [], [], seconds)[0]:
            request.hung_up.set()
            self.close_connection = True
        return request.hung_up.is_set()

    def _stream(self, reply, request):
        parts = [
            b"%x\r\n%b\r\n" % (len(part), part) for part in reply.chunks(self.path, len(self.server.requests)) if part
        ]
        if not self.close_connection:
            parts = [*parts[:-1], b"".join(parts[-1:]) + b"0\r\n\r\n"]
        for part in parts if reply.gap else [b"".join(parts)]:
            if reply.gap and self._hung_up(request, reply.gap):
                return
            self.wfile.write(part)
