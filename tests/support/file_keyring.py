"""A keyring in a file of the test's own user folder."""

import json
from pathlib import Path

from keyring.backend import KeyringBackend

from tests.support.environment import ROOT

ENVIRONMENT = {"PYTHON_KEYRING_BACKEND": f"{__name__}.FileKeyring", "PYTHONPATH": str(ROOT)}


def stored():
    path = Path.home() / "keyring.json"
    return json.loads(path.read_text()) if path.exists() else {}


def keys():
    return [json.loads(entry)["key"] for entry in stored().values()]


def _store(keys):
    (Path.home() / "keyring.json").write_text(json.dumps(keys))


class FileKeyring(KeyringBackend):
    priority = 1

    def get_password(self, service, username):
        return stored().get(username)

    def set_password(self, service, username, password):
        _store({**stored(), username: password})

    def delete_password(self, service, username):
        _store({name: key for name, key in stored().items() if name != username})
