"""The messages that Pillion exchanges with its clients and its backend, one module for each subject."""

__version__ = "0.1.0"
