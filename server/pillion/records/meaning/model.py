"""The embedding model: where it lies, how it is fetched, and the child process that runs it."""

import base64
import contextlib
import json
import os
import subprocess
import sys
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from pillion.core.errors import NotConfigured
from pillion.core.home import Home
from pillion.core.language import tr
from pillion.records.file import Progress

NAME = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
FILE_NAME = f"{NAME.partition('/')[2]}-q8_0.gguf"
DOWNLOAD_BYTES = 480_000_000
DIMENSIONS = 384
# A vector has length 1, and is stored as signed bytes, times this. Its parts stay below a third.
SCALE = 360
_IDLE_SECONDS = 300


def model_path(home: Home) -> Path:
    return home.path / "models" / FILE_NAME


def _start(action: str, path: Path) -> "subprocess.Popen[bytes]":
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "pillion.records.meaning.child", action, path],
        env={**os.environ, "HF_HUB_DISABLE_TELEMETRY": "1"},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    )


def fetch(path: Path, progress: Progress) -> None:
    """`progress` may raise, to stop it."""
    fault = "the download process died"
    with _start("fetch", path) as child:
        try:
            for said in map(json.loads, child.stdout or ()):
                progress(said.get("share", 1))
                fault = said.get("error", fault)
        except BaseException:
            child.terminate()
            raise
    if not path.exists():
        raise NotConfigured(
            tr(
                "Cannot fetch {model}: {error}. Check the network and the free space, or set HF_ENDPOINT to a mirror.",
                model=NAME,
                error=fault,
            )
        )


class Embedder:
    """For any thread. The model's memory goes back to the system when it has been idle for a while."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._child: subprocess.Popen[bytes] | None = None
        # First come, first served, so that a question waits for one batch of records at most.
        self._queue = ThreadPoolExecutor(1, "records-embed")
        self._idle: threading.Timer | None = None

    def embed(self, texts: Sequence[str]) -> list[bytes]:
        if not (answer := self._queue.submit(self._ask, texts).result()):
            raise NotConfigured(
                tr("Cannot run the embedding model {path}. Delete it, and index the records again.", path=self._path)
            )
        return [base64.b64decode(vector) for vector in json.loads(answer)]

    def _ask(self, texts: Sequence[str]) -> bytes:
        if self._idle:
            self._idle.cancel()
        if self._child and self._child.poll() is not None:
            self._stop()
        child = self._child = self._child or _start("serve", self._path)
        assert child.stdin and child.stdout  # noqa: PT018
        with contextlib.suppress(OSError):
            child.stdin.write(f"{json.dumps(texts)}\n".encode())
            child.stdin.flush()
        answer: bytes = child.stdout.readline()
        self._idle = threading.Timer(_IDLE_SECONDS, self.unload)
        self._idle.daemon = True
        self._idle.start()
        return answer

    def unload(self) -> None:
        self._queue.submit(self._stop).result()

    def _stop(self) -> None:
        if self._idle:
            self._idle.cancel()
        if child := self._child:
            self._child = None
            with contextlib.suppress(OSError), child:
                child.kill()

    def close(self) -> None:
        self.unload()
        self._queue.shutdown()
