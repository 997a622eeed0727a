"""A model server on loopback: it records each request, and plays the next reply of its script."""

import contextlib
import select
import threading
import traceback
from collections.abc import Callable, Iterable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socketserver import TCPServer
from typing import Any

from pillion_client.testing.replies import Reply
from pillion_client.testing.request import Request

Step = str | Reply | Callable[[Request], str | Reply]


class Vendor:
    """The rules of a server. This one has none."""

    kind = "openai"
    model = "mock"

    def look_up(self, request: Request) -> Reply | None:
        """The Reply to a request that is not for the model itself, or None if it is."""
        if request.raw and request.path != "/api/show":
            return None
        models = {"data": [{"id": "mock"}, {"id": "mock-large"}]}
        return Reply.json(200, models) if request.path.partition("?")[0] == "/v1/models" else Reply.json(404, {})

    def refusal(self, request: Request) -> Reply | None:
        """The Reply that refuses the request, if any does."""
        return None

    def adapt(self, request: Request, reply: Reply) -> Reply:
        """The scripted reply as this server would give it."""
        return reply


class ScriptedModel(ThreadingHTTPServer):
    """Plays the script in order, then `default`. Without one, a request past the script's end is an error.

    A request that the vendor refuses is in `requests` and in `refused`, and takes nothing from the script.
    """

    daemon_threads = True
    request_queue_size = 1024

    def __init__(self, script: Iterable[Step] = (), default: Step | None = None, port: int = 0) -> None:
        self.replies: list[Step] = []
        self.script(*([script] if isinstance(script, str) else script))
        super().__init__(("127.0.0.1", port), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests: list[Request] = []
        self.refused: list[tuple[Request, str]] = []
        self.lookups: list[Request] = []
        self.vendor = Vendor()
        self.default = default
        self.closing = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def server_bind(self) -> None:
        # HTTPServer would look up the machine's name, which can take many seconds.
        TCPServer.server_bind(self)
        self.server_port = self.server_address[1]

    def script(self, *replies: Step) -> None:
        for reply in replies:
            if not isinstance(reply, str | Reply) and not callable(reply):
                raise TypeError(f"A script holds strings, Replies and functions of a Request, not {reply!r}.")
        self.replies += replies

    @property
    def last(self) -> Request:
        return self.requests[-1]

    def environment(self, kind: str | None = None) -> dict[str, str]:
        """The variables that make this Pillion's provider."""
        kind = kind or self.vendor.kind
        return {"PILLION_PROVIDER": kind, "PILLION_BASE_URL": self.url, "PILLION_MODEL": self.vendor.model}

    def answer(self, request: Request) -> Reply:
        if reply := self.vendor.look_up(request):
            self.lookups.append(request)
            return reply
        self.requests.append(request)
        if reply := self.vendor.refusal(request):
            self.refused.append((request, b"".join(reply.raw or ()).decode()))
            return reply
        # Both failures are 400s, which the sidecar reports at once, with their words.
        step = self.replies.pop(0) if self.replies else self.default
        if step is None:
            return Reply.error(400, f"The script has no reply left for request {len(self.requests)}.")
        try:
            played = step(request) if callable(step) else step
        except Exception as error:
            traceback.print_exc()
            return Reply.error(400, f"The script's function raised {error!r}.")
        return self.vendor.adapt(request, Reply(played) if isinstance(played, str) else played)

    def __exit__(self, *error: object) -> None:
        self.closing.set()
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    server: ScriptedModel
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *arguments: Any) -> None:
        pass

    def handle(self) -> None:
        with contextlib.suppress(ConnectionError):
            super().handle()

    def do_GET(self) -> None:
        request = self._request(b"")
        self.server.lookups.append(request)
        reply = self.server.vendor.look_up(request) or Reply.json(404, {})
        self.send_whole(reply.status, b"".join(reply.raw or ()))

    def _request(self, raw: bytes) -> Request:
        headers = {name.lower(): value for name, value in self.headers.items()}
        return Request(self.path, headers, raw, self.client_address[1])

    def send_whole(self, status: int, body: bytes) -> None:
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def read_body(self) -> bytes:
        length = int(self.headers.get("Content-Length", 0))
        if len(raw := self.rfile.read(length)) < length:
            raise ConnectionResetError
        return raw

    def do_POST(self) -> None:
        reply = self.server.answer(request := self._request(self.read_body()))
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

    def _hung_up(self, request: Request, seconds: float) -> bool:
        if select.select([self.connection], [], [], seconds)[0]:
            request.hung_up.set()
            self.close_connection = True
        return request.hung_up.is_set()

    def _stream(self, reply: Reply, request: Request) -> None:
        parts = [
            b"%x\r\n%b\r\n" % (len(part), part) for part in reply.chunks(self.path, len(self.server.requests)) if part
        ]
        if not self.close_connection:
            parts = [*parts[:-1], b"".join(parts[-1:]) + b"0\r\n\r\n"]
        for part in parts if reply.gap else [b"".join(parts)]:
            if reply.gap and self._hung_up(request, reply.gap):
                return
            self.wfile.write(part)
