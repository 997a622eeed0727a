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
