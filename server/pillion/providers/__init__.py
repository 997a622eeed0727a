"""Talking to a model: which one, the system message, the dialects and the stream."""
