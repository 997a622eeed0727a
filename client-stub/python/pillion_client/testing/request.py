"""What the scripted model was sent."""

import json
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from pillion_protocol.base import Json


@dataclass
class Request:
    path: str
    # By their names in lower case.
    headers: dict[str, str]
    raw: bytes
    client_port: int
    at: float = field(default_factory=time.monotonic)
    # Set when the sidecar closes the connection during a slow or hanging reply.
    hung_up: threading.Event = field(default_factory=threading.Event)

    @property
    def body(self) -> Any:
        return json.loads(self.raw)

    @property
    def system(self) -> Any:
        """A string, or for the Messages API its blocks."""
        body = self.body
        return body.get("system") or body.get("instructions") or body["messages"][0]["content"]

    @property
    def messages(self) -> list[Json]:
        """Without the system message, in the API's own form."""
        body = self.body
        return body.get("input") or [message for message in body["messages"] if message["role"] != "system"]

    @property
    def tool_names(self) -> list[str]:
        return [tool.get("function", tool)["name"] for tool in self.body.get("tools", [])]

    @property
    def text(self) -> str:
        """Every string of the body, unescaped: for asking whether something reached the model at all."""
        return "\n".join(_strings(self.body))


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for member in value.values() if isinstance(value, dict) else value:
            yield from _strings(member)
