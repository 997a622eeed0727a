"""Real programs for tests. Without one a test is skipped, except in CI, where that would hide a broken install."""

import glob
import os
import shutil
import socket

import pytest

from tests.support.environment import TOOLS

_FOLDERS = ["editors/bin", "llama/bin", "python/bin", "node/node_modules/.bin"]
# The editors' folder comes first, for its Node 22.
TOOLS_PATH = os.pathsep.join(
    [
        *(str(TOOLS / folder) for folder in _FOLDERS),
        os.environ["PATH"],
        "/usr/sbin",
        *glob.glob("/usr/lib/postgresql/*/bin"),
    ]
)


def unavailable(reason):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def program(name):
    return shutil.which(name, path=TOOLS_PATH) or unavailable(f"{name} is missing: run scripts/install-test-tools")


def require_isolation():
    """For programs that bind every interface or call home."""
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        unavailable("this needs the loopback-only network that scripts/test makes as root")


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]
