"""Vendors' documented rules, for the scripted server: `model.vendor = Anthropic()`, then `model.environment()`."""

from tests.support.vendors.anthropic import Anthropic

__all__ = ["Anthropic"]
