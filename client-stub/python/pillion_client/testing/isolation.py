"""A sidecar that shares nothing with the person who runs the tests."""

import contextlib
import os
import tempfile
from collections.abc import AsyncIterator, Mapping, Sequence
from pathlib import Path

from pillion_client.sidecar import DEFAULT_COMMAND, Sidecar
from pillion_client.testing.model import ScriptedModel
from pillion_protocol.base import Json
from pillion_protocol.chat import Host

# What a process needs in order to start and to find its programs.
_KEPT = (
    *("PATH", "PYTHONPATH", "LD_LIBRARY_PATH", "SSL_CERT_FILE", "SSL_CERT_DIR", "CI", "PYTEST_CURRENT_TEST"),
    *("SYSTEMROOT", "COMSPEC", "PATHEXT", "TEMP", "TMP"),
)


def clean_environment(user_folder: Path) -> dict[str, str]:
    """A whole environment, with no key, endpoint, proxy or keyring of the person's, and a home in this folder."""
    return {
        **{name: value for name, value in os.environ.items() if name in _KEPT},
        "HOME": str(user_folder),
        "USERPROFILE": str(user_folder),
        "PILLION_HOME": str(user_folder / "pillion"),
        "PYTHON_KEYRING_BACKEND": "keyring.backends.fail.Keyring",
        "HF_HUB_OFFLINE": "1",
        "LANG": "C.UTF-8",
    }


@contextlib.asynccontextmanager
async def started(
    model: ScriptedModel,
    workspace: Path | str | None = None,
    *,
    host: Host | None = None,
    home: Path | None = None,
    environment: Mapping[str, str] | None = None,
    locale: str | None = None,
    capabilities: Json | None = None,
    command: Sequence[str] = DEFAULT_COMMAND,
) -> AsyncIterator[Sidecar]:
    """A sidecar on this model, in a clean environment. Its home is temporary, unless `home` names one."""
    with tempfile.TemporaryDirectory(prefix="pillion-test-", ignore_cleanup_errors=True) as user_folder:
        variables = {**clean_environment(Path(user_folder)), **model.environment(), **(environment or {})}
        if home:
            variables["PILLION_HOME"] = os.path.abspath(home)
        folders = [Path(workspace)] if workspace else []
        async with Sidecar.start(
            folders, locale, capabilities, command, variables, host=host, inherit_environment=False
        ) as sidecar:
            yield sidecar
