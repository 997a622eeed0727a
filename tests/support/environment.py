"""What tests and benchmarks may take from the machine."""

import os
from pathlib import Path

ROOT = Path(__file__).parents[2]
# Programs and models that `scripts/install-test-tools` fetches.
TOOLS = Path(os.environ.get("PILLION_TEST_TOOLS") or Path.home() / ".cache" / "pillion-test-tools")
CORPUS = ROOT.parent / "shared" / "corpus"
_KEPT = ("PATH", "SYSTEMROOT", "COMSPEC", "PATHEXT", "SSL_CERT_FILE", "SSL_CERT_DIR", "CI", "PYTEST_CURRENT_TEST")


def clean_environment(user_folder):
    """No key, endpoint, proxy or keyring of the person who runs the tests."""
    kept = {name: value for name, value in os.environ.items() if name in _KEPT}
    return {
        **kept,
        "HOME": str(user_folder),
        "USERPROFILE": str(user_folder),
        "PILLION_HOME": str(user_folder / "pillion"),
        "PYTHON_KEYRING_BACKEND": "keyring.backends.fail.Keyring",
        "HF_HUB_OFFLINE": "1",
        "LANG": "C.UTF-8",
    }
