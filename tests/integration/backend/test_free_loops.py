"""Neither the backend's event loop nor a sidecar's waits for a disk in set-up, the check-up or sync."""

import sys

from tests.support import file_keyring, loop_watch
from tests.support.backend import TOKEN
from tests.support.sidecar import Sidecar, eventually

WATCHED = (sys.executable, "-P", loop_watch.__file__)


def test_no_blocking_call_is_made_on_either_loop(start_backend, model, workspace, tmp_path, write, monkeypatch):
    log = write(tmp_path / "blocking.log", "")
    monkeypatch.setenv("LOOP_WATCH_LOG", str(log))
    monkeypatch.setattr("tests.support.backend.PILLION", WATCHED)
    backend = start_backend()
    with Sidecar(file_keyring.ENVIRONMENT, (*WATCHED, "serve")) as sidecar:
        sidecar.initialize(workspace)
        # Starting reads files, which shows that the watch works.
        assert "hosts/backend" in log.read_text()
        log.write_text("")
        team = {"name": "team", "kind": "backend", "baseUrl": backend.url, "apiKey": TOKEN}
        assert sidecar.call("checkProvider", **team)["answered"]
        sidecar.call("saveProvider", **team)
        sidecar.call("saveSetting", key="scopes.web.globs", value=["*.css"])
        for method in ("getSettings", "listModels", "checkSetup", "syncRules"):
            sidecar.call(method)
        sidecar.call("setSync", automatic=True)
        sidecar.call("saveRules", content="Be brief.")
        eventually(lambda: not sidecar.call("getSyncState")["pending"])
        sidecar.call("eraseSyncedRules")
        sidecar.call("removeProvider", name="team")
        assert backend.request("GET", "/readyz").status_code == 200
        assert not log.read_text(), "\n".join(sorted(set(log.read_text().splitlines())))
