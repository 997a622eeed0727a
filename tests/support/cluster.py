"""PostgreSQL and nginx on loopback, for the backend's deployment."""

import contextlib
import os
import shutil
import signal
import socket
import subprocess
import tempfile
from pathlib import Path

from tests.support.backend import Endpoint
from tests.support.environment import ROOT
from tests.support.programs import free_port, program
from tests.support.sidecar import eventually


@contextlib.contextmanager
def _folder():
    """Servers that give up root cannot reach pytest's private folders."""
    with tempfile.TemporaryDirectory(prefix="pillion-") as name:
        os.chmod(name, 0o755)
        yield Path(name)


class Postgres:
    def __init__(self, folder):
        self.port = free_port()
        self.url = f"postgresql://pillion@127.0.0.1:{self.port}/postgres"
        self._folder = folder
        # PostgreSQL refuses to run as root.
        self._account = {"user": "nobody"} if os.geteuid() == 0 else {}
        if self._account:
            shutil.chown(folder, "nobody")
        command = [program("initdb"), "-D", "data", "-U", "pillion", "-A", "trust", "--no-locale", "--no-sync"]
        subprocess.run(command, cwd=folder, check=True, capture_output=True, **self._account)
        self.start()

    def start(self):
        command = [program("postgres"), "-D", "data", "-h", "127.0.0.1", "-p", str(self.port), "-k", ""]
        self._process = subprocess.Popen(command, cwd=self._folder, stderr=subprocess.DEVNULL, **self._account)
        ask = [program("pg_isready"), "-q", "-h", "127.0.0.1", "-p", str(self.port), "-U", "pillion", "-d", "postgres"]
        eventually(lambda: subprocess.run(ask).returncode == 0, 60)

    def stop(self):
        self._process.send_signal(signal.SIGINT)
        self._process.wait(60)


@contextlib.contextmanager
def postgres():
    with _folder() as folder:
        server = Postgres(folder)
        try:
            yield server
        finally:
            server.stop()


@contextlib.contextmanager
def nginx(*replicas):
    """deploy/nginx.conf with only its addresses and paths changed, and a certificate made for the occasion."""
    port = free_port()
    with _folder() as folder:
        command = [program("openssl"), "req", "-x509", "-nodes", "-newkey", "rsa:2048", "-subj", "/CN=test"]
        command += ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", "key.pem", "-out", "certificate.pem"]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
        changes = {f"127.0.0.1:{8781 + n} ": f"127.0.0.1:{replica.port} " for n, replica in enumerate(replicas)}
        changes |= {"listen 443": f"listen 127.0.0.1:{port}"}
        changes |= dict.fromkeys(("/run/", "/var/log/nginx/", "/var/lib/nginx/", "/etc/pillion/"), f"{folder}/")
        config = (ROOT / "deploy" / "nginx.conf").read_text()
        for shipped, here in changes.items():
            assert shipped in config
            config = config.replace(shipped, here)
        (folder / "nginx.conf").write_text(config)

        def is_listening():
            assert process.poll() is None, "nginx did not start"
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", port)) == 0

        command = [program("nginx"), "-e", "stderr", "-c", folder / "nginx.conf", "-g", "daemon off;"]
        with subprocess.Popen(command) as process:
            try:
                eventually(is_listening)
                endpoint = Endpoint(port, folder / "certificate.pem")
                with endpoint.http:
                    yield endpoint
            finally:
                process.terminate()
