"""Headless tests: a real sidecar on a scripted model, with no key and no network."""

from pillion_client.testing.isolation import clean_environment, started
from pillion_client.testing.model import ScriptedModel, Vendor
from pillion_client.testing.replies import Reply
from pillion_client.testing.request import Request

__all__ = ["Reply", "Request", "ScriptedModel", "Vendor", "clean_environment", "started"]
