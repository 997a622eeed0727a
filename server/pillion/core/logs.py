"""Logs hold lengths, hashes and names, never the text of a rule, message or record, and never a key."""

import asyncio
import contextlib
import logging
import os
import traceback
from pathlib import Path

from pillion.core.files import create_private_file

MAX_LOG_BYTES = 5 * 1024 * 1024
_LEVELS = {"debug": logging.DEBUG, "info": logging.INFO, "warning": logging.WARNING}


class _HomeLog(logging.Handler):
    """Opens the file for each line, so that any of the processes sharing it may rotate it."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self._path = path

    def emit(self, record: logging.LogRecord) -> None:
        line = f"{self.format(record)}\n".encode(errors="replace")
        try:
            asyncio.get_running_loop().run_in_executor(None, self._write, line)
        except RuntimeError:
            # No event loop runs on this thread, or it is closing.
            self._write(line)

    def _write(self, line: bytes) -> None:
        # A full disk must not fail the work that is being logged.
        with contextlib.suppress(OSError):
            create_private_file(self._path)
            with open(self._path, "ab", buffering=0) as file:
                file.write(line)
                full = file.tell() > MAX_LOG_BYTES
            if full:
                os.replace(self._path, self._path.with_suffix(".log.1"))


def silence_libraries() -> None:
    """Libraries log whole messages, URLs and headers, so only Pillion's own loggers are heard."""
    logging.getLogger().handlers = [logging.NullHandler()]


def start_logging(home: Path | None) -> None:
    """Log to logs/pillion.log in home, or to stderr without one."""
    silence_libraries()
    handler = _HomeLog(home / "logs" / "pillion.log") if home else logging.StreamHandler()
    handler.setFormatter(_Formatter("%(asctime)s %(process)d %(levelname)s %(name)s %(message)s"))
    logger = logging.getLogger("pillion")
    logger.handlers, logger.propagate = [handler], False
    logger.setLevel(_LEVELS.get(os.environ.get("PILLION_LOG_LEVEL", "").lower(), logging.INFO))
    logging.getLogger("pillion.audit").setLevel(logging.INFO)


class _Formatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        # Audit lines are bare JSON, for programs to read.
        return record.getMessage() if record.name == "pillion.audit" else super().format(record)


def log_crash(what: str, error: BaseException) -> None:
    """Where it happened, without the exception's message, which may quote the user's text."""
    frames = "".join(traceback.format_tb(error.__traceback__))
    logging.getLogger("pillion").error("%s failed with %s\n%s", what, type(error).__name__, frames)
