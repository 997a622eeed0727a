"""The real `pillion backend` as a process on loopback.

with Backend(tmp_path / "backend", model.environment()) as backend:
    sidecar = spawn(backend.environment())
"""

import json
import os
import re
import ssl
import tempfile
from pathlib import Path

import httpx

from tests.support import processes
from tests.support.sidecar import PILLION, eventually

TOKEN = "a-fixed-token-for-tests"
HELLO = [{"role": "user", "content": "Hello"}]


def parse_events(body):
    return [json.loads(line[6:]) for line in body.split(b"\n") if line.startswith(b"data: ")]


def text_of(events):
    return "".join(event["text"] for event in events if event["type"] == "text")


class Endpoint:
    """A backend's address, or that of a proxy before it."""

    def __init__(self, port, certificate=None):
        self.port = port
        self.origin = f"{'https' if certificate else 'http'}://127.0.0.1:{port}"
        self._trust = {"SSL_CERT_FILE": str(certificate)} if certificate else {}
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        if certificate:
            tls.load_verify_locations(certificate)
        self.url = f"{self.origin}/v1"
        self.http = httpx.Client(base_url=self.origin, timeout=60, trust_env=False, verify=tls)

    def environment(self, token=TOKEN):
        """For a sidecar."""
        return {"PILLION_PROVIDER": "backend", "PILLION_BASE_URL": self.url, "PILLION_API_KEY": token, **self._trust}

    def request(self, method, path, token=TOKEN, headers=None, **options):
        authorization = {"authorization": f"Bearer {token}"} if token else {}
        return self.http.request(method, path, headers={**authorization, **(headers or {})}, **options)

    def post(self, token=TOKEN, **fields):
        return self.request("POST", "/v1/dialog", token, json={"messages": HELLO, **fields})

    def dialog(self, token=TOKEN, **fields):
        """The events of a dialog that must be accepted."""
        response = self.post(token, **fields)
        assert response.status_code == 200, response.text
        return parse_events(response.content)

    def stream(self, token=TOKEN, **fields):
        headers = {"authorization": f"Bearer {token}"}
        return self.http.stream("POST", "/v1/dialog", headers=headers, json={"messages": HELLO, **fields})


class Backend(Endpoint):
    """`environment` names its provider and, if wanted, its database. An empty `token` leaves it without a fixed one."""

    def __init__(self, home, environment, *, config=None, token=TOKEN, port=0):
        self.home = home
        home.mkdir(parents=True, exist_ok=True)
        if config is not None:
            (home / "config.toml").write_text(config, encoding="utf-8")
        self._environment = {**os.environ, **environment, "PILLION_HOME": str(home), "PILLION_BACKEND_TOKEN": token}
        self._output = Path(tempfile.mkdtemp(prefix="output-", dir=home.parent))
        with open(self._output / "stdout", "wb") as stdout, open(self._output / "stderr", "wb") as stderr:
            command = [*PILLION, "backend", "--port", str(port)]
            self.process = processes.start(command, env=self._environment, stdout=stdout, stderr=stderr)
        try:
            super().__init__(eventually(self._listening_port, 90))
            self.http.get("/healthz").raise_for_status()
        except BaseException:
            self.kill()
            raise

    def _listening_port(self):
        assert self.process.poll() is None, self.log
        found = re.search(r"Listening at http://127.0.0.1:(\d+)", self.log)
        return found and int(found[1])

    @property
    def stdout(self):
        return (self._output / "stdout").read_text(encoding="utf-8")

    @property
    def log(self):
        return (self._output / "stderr").read_text(encoding="utf-8")

    @property
    def audit_lines(self):
        return [json.loads(line) for line in self.log.splitlines() if line.startswith("{")]

    def cli(self, *words):
        command = [*PILLION, "backend", *words]
        return processes.run(command, self._environment)

    def add_user(self, name):
        added = self.cli("add-user", name)
        assert added.returncode == 0, added.stderr
        return added.stdout.removesuffix("\n")

    def kill(self):
        self.process.kill()
        self.process.wait()

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.http.close()
        self.kill()
