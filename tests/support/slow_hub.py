"""A model hub on loopback whose one file takes long enough to show a download's progress in an editor."""

import contextlib
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

MEGABYTE, MEGABYTES = bytes(2**20), 500


class _SlowFile(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def do_HEAD(self):
        self.send_response(200)
        for name, value in {"ETag": '"1"', "X-Repo-Commit": "c" * 40, "Content-Length": MEGABYTES * 2**20}.items():
            self.send_header(name, str(value))
        self.end_headers()

    def do_GET(self):
        if not self.path.endswith(".gguf"):
            self.send_error(404)
            return
        self.server.downloads += 1
        self.do_HEAD()
        with contextlib.suppress(ConnectionError):
            for _ in range(MEGABYTES):
                self.wfile.write(MEGABYTE)
                time.sleep(0.1)


@contextlib.contextmanager
def slow_hub():
    """The server's `environment` makes its file the sidecar's model."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _SlowFile) as server:
        server.downloads = 0
        server.environment = {
            "PILLION_PROVIDER": "local",
            "PILLION_MODEL": "owner/models/tiny.gguf",
            "HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}",
            "HF_HUB_OFFLINE": "0",
        }
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
