"""The real llama.cpp server."""

import contextlib
import subprocess

import httpx

from tests.support.programs import free_port, program
from tests.support.sidecar import eventually


@contextlib.contextmanager
def llama_server(gguf, *options):
    """Yields its base URL."""
    port = free_port()
    fixed = ["--jinja", "--offline", "--no-webui", "--threads", "1", "--parallel", "1", "--temp", "0"]
    command = [program("llama-server"), "--model", gguf, "--port", str(port), *fixed, *options]

    def ready():
        with contextlib.suppress(httpx.TransportError):
            return httpx.get(f"http://127.0.0.1:{port}/health").is_success

    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            eventually(ready, 120)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            process.kill()
