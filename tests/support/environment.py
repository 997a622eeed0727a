"""What tests and benchmarks may take from the machine."""

import os
from pathlib import Path

from pillion_client.testing import clean_environment

__all__ = ["CORPUS", "ROOT", "TOOLS", "clean_environment"]

ROOT = Path(__file__).parents[2]
# Programs and models that `scripts/install-test-tools` fetches.
TOOLS = Path(os.environ.get("PILLION_TEST_TOOLS") or Path.home() / ".cache" / "pillion-test-tools")
CORPUS = ROOT.parent / "shared" / "corpus"
