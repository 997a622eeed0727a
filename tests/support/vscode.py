"""Real VS Code with the packaged extension: code-server, seen through Chromium."""

import contextlib
import json
import os
import socket
import subprocess

import filelock
import psutil

from tests.support.environment import ROOT, TOOLS
from tests.support.programs import TOOLS_PATH, free_port, program, require_isolation, unavailable
from tests.support.sidecar import eventually

EXTENSION = ROOT / "client-stub" / "vscode"
_QUIET_WORKBENCH = {
    "workbench.startupEditor": "none",
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "chat.disableAIFeatures": True,
    "files.autoSave": "off",
    "git.enabled": False,
    "security.workspace.trust.startupPrompt": "never",
    "security.workspace.trust.banner": "never",
}


def install_extension(folder):
    """Packages the extension with its own command, and returns an extensions folder that holds it."""
    require_isolation()
    if not (EXTENSION / "node_modules").is_dir():
        unavailable("the extension's packages are missing: run scripts/install-test-tools")
    environment = {"PATH": TOOLS_PATH, "HOME": str(folder), "npm_config_update_notifier": "false"}
    install = [program("code-server"), "--extensions-dir", folder / "extensions", "--install-extension", "pillion.vsix"]
    # Test workers share the one dist/ folder.
    with filelock.FileLock(TOOLS / "vscode-build.lock"):
        for command in ([program("npm"), "run", "package"], install):
            subprocess.run(command, cwd=EXTENSION, env=environment, check=True)
    return folder / "extensions"


class VsCode:
    def __init__(self, extensions, data, environment, settings):
        self._settings_file = data / "Machine" / "settings.json"
        self._user_settings_file = data / "User" / "settings.json"
        for file, values in [(self._user_settings_file, _QUIET_WORKBENCH), (self._settings_file, settings)]:
            file.parent.mkdir(parents=True)
            file.write_text(json.dumps(values))
        self.port, self.page = free_port(), None
        options = ["--auth", "none", "--bind-addr", f"127.0.0.1:{self.port}", "--disable-telemetry"]
        folders = ["--extensions-dir", extensions, "--user-data-dir", data]
        self.process = psutil.Popen(
            [program("code-server"), *options, "--disable-update-check", *folders],
            env={**os.environ, "PATH": TOOLS_PATH, **environment},
            stdin=subprocess.DEVNULL,
        )

    def _is_listening(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def open(self, page, workspace):
        eventually(self._is_listening, 60)
        self.page = page
        # code-server listens before it has its routes, and answers 404 until then.
        eventually(lambda: page.goto(f"http://127.0.0.1:{self.port}/?folder={workspace}").ok, 60)
        self.view = page.frame_locator("iframe.webview").frame_locator("#active-frame")
        self.switch = page.locator('[id="pillion.pillion.rules"]')
        self.switch.wait_for()

    def change_settings(self, settings):
        self._settings_file.write_text(json.dumps(settings))

    def pick(self, query, label):
        """Chooses an entry of Quick Open, where `>` starts a command."""
        self.page.locator(".command-center-center").click()
        self.page.locator(".quick-input-box input").fill(query)
        self.page.locator(".quick-input-list .monaco-list-row", has_text=label).first.click()

    def run(self, command):
        self.pick(f">{command}", command)

    def open_file(self, name):
        self.pick(name, name)
        self.page.locator(f'.monaco-editor.focused[data-uri$="{name}"]').wait_for()

    def sidecars(self):
        found = []
        for child in self.process.children(recursive=True):
            with contextlib.suppress(psutil.Error):
                if child.cmdline()[-1:] == ["serve"]:
                    found.append(child)
        return found

    def __enter__(self):
        return self

    def __exit__(self, *error):
        for process in [self.process, *self.process.children(recursive=True)]:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()
        self.process.wait()
