"""Short forms for tests that hold a conversation."""

from tests.support.model import Reply

READ = ("read_file", {"path": "notes.txt"})
PIXEL = {"mimeType": "image/png", "data": "iVBORw0KGgo="}


def say(sidecar, text="hi", conversation="c", **fields):
    return sidecar.call("sendMessage", text=text, conversationId=conversation, **fields)


def warnings(sidecar):
    return [event["kind"] for event in sidecar.events("warning")]


def streamed(sidecar, kind):
    return "".join(event["text"] for event in sidecar.events(kind))


def refusal(status, message):
    return Reply.json(status, {"error": {"message": message}})
