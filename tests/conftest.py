import contextlib
import os
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import HealthCheck, settings

from tests.support import processes
from tests.support.environment import TOOLS, clean_environment
from tests.support.model import MockModel
from tests.support.programs import unavailable
from tests.support.sidecar import PILLION, Sidecar

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.register_profile("long", settings.get_profile("seeded"), max_examples=20_000)


def pytest_addoption(parser):
    parser.addoption("--installed", help="the pillion command that tests/install uses")
    parser.addoption("--cold", action="store_true", help="start every pillion process afresh, and fork none")
    parser.addoption("--long", action="store_true", help="run the endurance and property tests at full length")


def pytest_configure(config):
    settings.load_profile("long" if config.getoption("long") else "seeded")
    if not config.getoption("cold"):
        processes.use_forks()


@pytest.fixture
def long(request):
    return request.config.getoption("long")


@pytest.fixture
def cold(monkeypatch):
    """For a test that weighs a process: a forked one also holds all that its server has imported."""
    monkeypatch.setattr(processes, "_use_forks", False)


@pytest.fixture(autouse=True)
def home(tmp_path):
    """Pillion's home, not yet made, inside a temporary user folder and a clean environment."""
    (tmp_path / "user").mkdir()
    with mock.patch.dict(os.environ, clean_environment(tmp_path / "user"), clear=True):
        yield Path(os.environ["PILLION_HOME"])


@pytest.fixture
def workspace(tmp_path):
    (tmp_path / "project").mkdir()
    return tmp_path / "project"


@pytest.fixture
def model():
    with MockModel() as server:
        yield server


@pytest.fixture
def spawn(model, workspace):
    """Starts an initialised `pillion serve` on the mock model. `env` replaces the provider's variables."""
    with contextlib.ExitStack() as running:

        def start(env=None, folders=None, **initialize):
            sidecar = running.enter_context(Sidecar(model.environment() if env is None else env))
            sidecar.initialize(*([workspace] if folders is None else folders), **initialize)
            return sidecar

        yield start


@pytest.fixture
def sidecar(spawn):
    return spawn()


@pytest.fixture
def cli(model, workspace):
    """Runs `pillion …` in the workspace."""

    def run(*words, env=None, stdin=""):
        environment = {**os.environ, **(model.environment() if env is None else env)}
        return processes.run([*PILLION, *map(str, words)], environment, workspace, stdin)

    return run


@pytest.fixture
def gguf():
    """The real model's file."""
    return next(TOOLS.glob("model/models/*.gguf"), None) or unavailable("run scripts/install-test-tools for the model")


@pytest.fixture
def write():
    """Writes a file from text or bytes, with its folders."""

    def write_file(path, content):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write_file
