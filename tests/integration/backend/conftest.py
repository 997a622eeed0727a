import contextlib

import pytest

from tests.support.backend import Backend


@pytest.fixture
def start_backend(tmp_path, model):
    with contextlib.ExitStack() as running:

        def start(environment=None, home=tmp_path / "backend", **options):
            environment = model.environment() if environment is None else environment
            return running.enter_context(Backend(home, environment, **options))

        yield start


@pytest.fixture
def backend(start_backend):
    return start_backend()


@pytest.fixture
def machine(spawn, tmp_path):
    """Starts a sidecar in a home of that name."""

    def start(name, environment):
        sidecar = spawn({**environment, "PILLION_HOME": str(tmp_path / name)})
        sidecar.home = tmp_path / name
        return sidecar

    return start
