"""An independent ACP client that drives the real `pillion acp`, and a check of its messages against ACP's schema."""

import functools
import json

from pydantic import TypeAdapter

from tests.support.sidecar import PILLION, Sidecar

_RESULTS = {
    "initialize": "InitializeResponse",
    "session/new": "NewSessionResponse",
    "session/load": "LoadSessionResponse",
    "session/resume": "ResumeSessionResponse",
    "session/list": "ListSessionsResponse",
    "session/prompt": "PromptResponse",
    "session/set_config_option": "SetSessionConfigOptionResponse",
    "authenticate": "AuthenticateResponse",
    "session/set_mode": "SetSessionModeResponse",
    "session/set_title": "SetSessionTitleResponse",
    "session/close": "CloseSessionResponse",
    "session/delete": "DeleteSessionResponse",
}
_PARAMS = {
    "session/update": "SessionNotification",
    "session/request_permission": "RequestPermissionRequest",
    "elicitation/create": "CreateElicitationRequest",
    "fs/read_text_file": "ReadTextFileRequest",
    "fs/write_text_file": "WriteTextFileRequest",
    "$/cancel_request": "CancelRequestNotification",
}


@functools.cache
def _adapter(name):
    from acp import schema

    return TypeAdapter(getattr(schema, name))


def picking(option_id):
    return lambda request: {"outcome": {"outcome": "selected", "optionId": option_id}}


def choosing(kind):
    """A handler of `session/request_permission` that picks the option of this kind."""

    def answer(request):
        option = next(option for option in request["options"] if option["kind"] == kind)
        return {"outcome": {"outcome": "selected", "optionId": option["optionId"]}}

    return answer


class AcpAgent(Sidecar):
    """`session_id` is the session that was last opened, and the one that prompts go to."""

    def __init__(self, environment, command=(*PILLION, "acp"), cwd=None):
        self.session_id = None
        self.received = []
        self._methods = {}
        super().__init__(environment, command, cwd)

    def write(self, message):
        if "method" in message and "id" in message:
            self._methods[message["id"]] = message["method"]
        self.write_raw(json.dumps(message).encode() + b"\n")

    def read_frame(self):
        return line if (line := self.process.stdout.readline()).endswith(b"\n") else None

    def receive(self, message):
        self.received.append(message)
        super().receive(message)

    def initialize(self, **capabilities):
        return self.call("initialize", protocolVersion=1, clientCapabilities=capabilities)

    def new_session(self, cwd, **params):
        result = self.call("session/new", {"cwd": str(cwd), "mcpServers": [], **params})
        self.session_id = result["sessionId"]
        return result

    def load_session(self, session_id, cwd, method="session/load"):
        self.session_id = session_id
        return self.call(method, sessionId=session_id, cwd=str(cwd), mcpServers=[])

    def start_prompt(self, *blocks):
        """A string stands for a text block."""
        prompt = [{"type": "text", "text": block} if isinstance(block, str) else block for block in blocks]
        return self.start("session/prompt", sessionId=self.session_id, prompt=prompt)

    def prompt(self, *blocks):
        """The answer's text. The turn must end normally."""
        before = len(self.text())
        assert self.finish(self.start_prompt(*blocks)) == {"stopReason": "end_turn"}
        return self.text()[before:]

    def cancel(self):
        self.notify("session/cancel", sessionId=self.session_id)

    def updates(self, *variants):
        mine = (each["update"] for each in self.heard("session/update") if each["sessionId"] == self.session_id)
        return [update for update in mine if not variants or update["sessionUpdate"] in variants]

    def text(self, variant="agent_message_chunk"):
        return "".join(update["content"].get("text", "") for update in self.updates(variant))

    def cards(self):
        """Each tool call as an editor would show it now."""
        cards = {}
        for update in self.updates("tool_call", "tool_call_update"):
            assert (update["toolCallId"] in cards) == (update["sessionUpdate"] == "tool_call_update")
            cards.setdefault(update["toolCallId"], {}).update(update)
        return list(cards.values())

    def check_schema(self):
        """The SDK's models drop what they cannot read, so each message must also come back out unchanged."""
        for message in self.received:
            if "method" in message:
                name, body = _PARAMS[message["method"]], message["params"]
            elif "error" in message:
                name, body = "Error", message["error"]
            else:
                name, body = _RESULTS[self._methods[message["id"]]], message["result"]
            adapter = _adapter(name)
            read = adapter.validate_python(body)
            assert adapter.dump_python(read, mode="json", by_alias=True, exclude_unset=True) == body
