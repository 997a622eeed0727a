import hashlib
import json
import re

from tests.support.model import Reply, Vendor

TOOL_NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")


def digest(value):
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


class StrictVendor(Vendor):
    """Subclasses yield what is wrong with a request from `faults`: a message, or a status and a message."""

    def __init__(self, **traits):
        assert all(hasattr(self, name) for name in traits)
        vars(self).update(traits)

    def faults(self, request):
        raise NotImplementedError

    def error(self, message):
        return {"error": {"message": message, "type": "invalid_request_error"}}

    def refusal(self, request):
        for fault in self.faults(request):
            status, message = (400, fault) if isinstance(fault, str) else fault
            return Reply.json(status, self.error(message))
        return None
