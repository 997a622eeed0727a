"""A scripted model server on loopback that speaks the OpenAI and Anthropic streams."""

import contextlib
import json
import select
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def sse(*events):
    return [f"data: {e if isinstance(e, str) else json.dumps(e, ensure_ascii=False)}\n\n".encode() for e in events]


def chunk(delta=None, finish=None, **extra):
    return {"choices": [{"index": 0, "delta": delta or {}, "finish_reason": finish}], **extra}


@dataclass
class Reply:
    """`text` is a string or its deltas, and `calls` are (name, arguments). `raw` chunks replace both."""

    text: str | list = ""
    calls: list = field(default_factory=list)
    raw: list | None = None
    status: int = 200
    headers: dict = field(default_factory=dict)
    gap: float = 0
    # done, eof (no end signal), drop (the socket closes) or hang (it stays open)
    ending: str = "done"

    def chunks(self, path, number):
        if self.raw is not None:
            return self.raw
        deltas = [self.text] if isinstance(self.text, str) else self.text
        calls = [
            (f"call_{number}_{place}", name, arguments if isinstance(arguments, str) else json.dumps(arguments))
            for place, (name, arguments) in enumerate(self.calls)
        ]
        body, end = (_anthropic if path.endswith("/messages") else _openai)(deltas, calls)
        return sse(*body, *(end if self.ending == "done" else ()))


def _openai(deltas, calls):
    body = [chunk({"role": "assistant", "content": ""}), *(chunk({"content": text}) for text in deltas)]
    for index, (call_id, name, arguments) in enumerate(calls):
        body.append(chunk({"tool_calls": [{"index": index, "id": call_id, "function": {"name": name}}]}))
        body.append(chunk({"tool_calls": [{"index": index, "function": {"arguments": arguments}}]}))
    usage = {"prompt_tokens": 10, "completion_tokens": 2}
    return body, [chunk(finish="tool_calls" if calls else "stop", usage=usage), "[DONE]"]


def _anthropic(deltas, calls):
    body = [
        {"type": "message_start", "message": {"usage": {"input_tokens": 10}}},
        {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
        *({"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": t}} for t in deltas),
    ]
    for index, (call_id, name, arguments) in enumerate(calls, 1):
        block = {"type": "tool_use", "id": call_id, "name": name, "input": {}}
        body.append({"type": "content_block_start", "index": index, "content_block": block})
        body.append({"type": "content_block_delta", "index": index, "delta": {"partial_json": arguments}})
    stop = {"stop_reason": "tool_use" if calls else "end_turn"}
    return body, [{"type": "message_delta", "delta": stop, "usage": {"output_tokens": 2}}, {"type": "message_stop"}]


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
        return body["system"] if "system" in body else body["messages"][0]["content"]

    @property
    def messages(self):
        """Without the system message."""
        return [message for message in self.body["messages"] if message["role"] != "system"]

    @property
    def tool_names(self):
        return [tool.get("function", tool)["name"] for tool in self.body.get("tools", [])]


class MockModel(ThreadingHTTPServer):
    """Plays the script in order, then `default`. Either may hold functions from a Request to a Reply."""

    daemon_threads = True
    request_queue_size = 1024

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests = []
        self.replies = []
        self.default = Reply(["Good", " answer."])
        self.closing = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def script(self, *replies):
        self.replies += replies

    @property
    def last(self):
        return self.requests[-1]

    def environment(self, kind="openai"):
        return {"PILLION_PROVIDER": kind, "PILLION_BASE_URL": self.url, "PILLION_MODEL": "mock"}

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
        body = json.dumps({"data": [{"id": "mock"}, {"id": "mock-large"}]}).encode()
        self.send_whole(200 if self.path.startswith("/v1/models") else 404, body)

    def send_whole(self, status, body):
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def do_POST(self):
        raw = self.rfile.read(int(self.headers["Content-Length"]))
        if len(raw) < int(self.headers["Content-Length"]):
            raise ConnectionResetError
        headers = {name.lower(): value for name, value in self.headers.items()}
        self.server.requests.append(request := Request(self.path, headers, raw, self.client_address[1]))
        reply = self.server.replies.pop(0) if self.server.replies else self.server.default
        reply = reply(request) if callable(reply) else reply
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
