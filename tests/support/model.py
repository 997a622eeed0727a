"""The scripted model of `pillion_client.testing`. It accepts anything, until its `vendor` is one of `vendors`."""

from pillion_client.testing import Reply, Request, ScriptedModel, Vendor
from pillion_client.testing.model import Handler
from pillion_client.testing.replies import chunk, sse

__all__ = ["Handler", "MockModel", "Reply", "Request", "Vendor", "chunk", "sse"]


class MockModel(ScriptedModel):
    """Past the end of its script it has a stock answer."""

    def __init__(self):
        super().__init__(default=Reply(["Good", " answer."]))
