"""A scripted model server on loopback. It accepts anything, until `model.vendor` is one of `tests.support.vendors`."""

from tests.support.model.replies import Reply, chunk, sse
from tests.support.model.server import Handler, MockModel, Request, Vendor

__all__ = ["Handler", "MockModel", "Reply", "Request", "Vendor", "chunk", "sse"]
