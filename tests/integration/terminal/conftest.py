import contextlib

import pytest

from tests.support.terminal import ChatTerminal


@pytest.fixture
def chat(model, workspace):
    """Opens `pillion chat` on a terminal. `env` adds to the mock model's variables."""
    with contextlib.ExitStack() as opened:
        yield lambda *words, env=None: opened.enter_context(
            ChatTerminal(*words, env=model.environment() | (env or {}), cwd=workspace)
        )
