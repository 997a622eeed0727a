"""Serve a scripted model to tests in any language. The first line of output is JSON: url, control and environment."""

import argparse
import contextlib
import json
import signal
import sys
import tempfile
import time
from pathlib import Path
from typing import Literal

from pydantic import Field, TypeAdapter, ValidationError

from pillion_client.testing import Reply, ScriptedModel, clean_environment
from pillion_client.testing.model import Handler
from pillion_protocol.base import Json, Params


class _Call(Params):
    name: str
    arguments: Json | str = Field(default_factory=dict)


class _Step(Params):
    """A Reply as JSON."""

    text: str | list[str] = ""
    calls: list[_Call] = Field(default_factory=list)
    reasoning: str | None = None
    status: int = Field(200, ge=0, lt=600)
    error: str | None = None
    headers: dict[str, str] = Field(default_factory=dict)
    gap: float = Field(0, ge=0)
    ending: Literal["done", "eof", "drop", "hang"] = "done"
    stop_reason: str | None = None
    input_tokens: int = Reply.input_tokens
    output_tokens: int = Reply.output_tokens

    def reply(self) -> Reply:
        reply = Reply(calls=[(call.name, call.arguments) for call in self.calls])
        if self.error is not None:
            reply = Reply.error(400, self.error)
        for name in self.model_fields_set - {"calls", "error"}:
            setattr(reply, name, getattr(self, name))
        return reply


def _replies(script: bytes) -> list[Reply]:
    """Raises ValueError, naming the place."""
    steps = json.loads(script)
    if not isinstance(steps, list):
        raise ValueError("A script is a JSON list.")
    try:
        steps = TypeAdapter(list[_Step]).validate_python([{"text": s} if isinstance(s, str) else s for s in steps])
    except ValidationError as error:
        faults = (f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors())
        raise ValueError("; ".join(faults)) from None
    return [step.reply() for step in steps]


class _Controlled(Handler):
    def do_GET(self) -> None:
        if self.path != "/control/requests":
            return super().do_GET()
        requests = [
            {"path": each.path, "headers": each.headers, "body": each.body, "toolNames": each.tool_names}
            for each in self.server.requests
        ]
        return self.send_whole(200, json.dumps(requests).encode())

    def do_POST(self) -> None:
        if not self.path.startswith("/control/"):
            return super().do_POST()
        body = self.read_body()
        if self.path == "/control/reset":
            self.server.replies.clear()
            self.server.requests.clear()
        elif self.path == "/control/script":
            try:
                self.server.script(*_replies(body))
            except ValueError as error:
                return self.send_whole(400, json.dumps({"error": str(error)}).encode())
        else:
            return self.send_whole(404, b"{}")
        return self.send_whole(200, b"{}")


def main() -> None:
    parser = argparse.ArgumentParser(prog="pillion-scripted-model", description=__doc__)
    parser.add_argument("script", nargs="?", type=Path, help="a JSON file with a list of replies")
    parser.add_argument("--default", metavar="TEXT", help="the reply once the script has run out")
    parser.add_argument("--port", type=int, default=0, help="a free one unless given")
    parser.add_argument("--watch-stdin", action="store_true", help="end when stdin closes, as it does with the test")
    options = parser.parse_args()
    try:
        script = _replies(options.script.read_bytes()) if options.script else []
        model = ScriptedModel(script, options.default, options.port)
    except (OSError, OverflowError, ValueError) as error:
        parser.error(str(error))
    model.RequestHandlerClass = _Controlled
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    user_folder = tempfile.TemporaryDirectory(prefix="pillion-test-", ignore_cleanup_errors=True)
    with contextlib.suppress(KeyboardInterrupt), model, user_folder:
        environment = {**clean_environment(Path(user_folder.name)), **model.environment()}
        control = model.url.removesuffix("v1") + "control"
        print(json.dumps({"url": model.url, "control": control, "environment": environment}), flush=True)
        if options.watch_stdin:
            sys.stdin.buffer.read()
        else:
            while True:
                time.sleep(3600)


if __name__ == "__main__":
    main()
