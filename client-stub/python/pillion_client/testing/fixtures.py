"""pytest fixtures. Nothing loads them but `pytest_plugins = ["pillion_client.testing.fixtures"]`."""

from collections.abc import Callable, Iterator
from contextlib import AbstractAsyncContextManager
from functools import partial
from pathlib import Path

import pytest

from pillion_client.sidecar import Sidecar
from pillion_client.testing import ScriptedModel, clean_environment, started


@pytest.fixture
def scripted_model() -> Iterator[ScriptedModel]:
    """A model with an empty script. Add to it with `script`."""
    with ScriptedModel() as model:
        yield model


@pytest.fixture
def pillion_environment(scripted_model: ScriptedModel, tmp_path_factory: pytest.TempPathFactory) -> dict[str, str]:
    """The whole environment for a program that starts Pillion itself."""
    return {**clean_environment(tmp_path_factory.mktemp("pillion-user")), **scripted_model.environment()}


@pytest.fixture
def start_sidecar(
    scripted_model: ScriptedModel, pillion_environment: dict[str, str], tmp_path: Path
) -> Callable[..., AbstractAsyncContextManager[Sidecar]]:
    """`started` on `scripted_model` and `tmp_path`. The sidecars of one test share a home."""
    return partial(started, scripted_model, tmp_path, home=Path(pillion_environment["PILLION_HOME"]))
