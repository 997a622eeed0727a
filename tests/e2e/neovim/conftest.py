import contextlib

import pytest

from tests.support.neovim import Neovim


@pytest.fixture
def start_nvim(model, workspace):
    editors = []
    with contextlib.ExitStack() as running:

        def start(environment=None, **options):
            editors.append(Neovim(workspace, {**model.environment(), **(environment or {})}, **options))
            return running.enter_context(editors[-1])

        yield start
    assert [editor.last_error for editor in editors] == [""] * len(editors)


@pytest.fixture
def nvim(start_nvim):
    return start_nvim()
