"""The commands that every host serves.

A command is `async def name(session, params: ParamsModel) -> ResultModel` in a module here. Its annotations and
docstring are its public definition. `scripts/generate` lists them, so a module is imported only when it is called.
"""

import asyncio
import functools
import importlib
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any, NamedTuple, TypeVar

from pydantic.alias_generators import to_snake

from pillion.app.session import Session
from pillion.commands.generated import METHODS
from pillion.core.language import speaking
from pillion.core.params import parse
from pillion_protocol.base import Json, Model

ParamsT = TypeVar("ParamsT", bound=Model)
ResultT = TypeVar("ResultT", bound=Model)


class Command(NamedTuple):
    handler: Callable[[Session, Any], Awaitable[Model]]
    params: type[Model]
    result: type[Model]


_loaded: dict[str, Command] = {}


def load(subject: str, method: str) -> Command:
    handler = getattr(importlib.import_module(f"{__name__}.{subject}"), to_snake(method))
    return Command(handler, handler.__annotations__["params"], handler.__annotations__["return"])


async def run(session: Session, method: str, params: object = None) -> Json:
    """From a wire's params to its result. Raises PillionError."""
    async with session.order.admit():
        if method not in _loaded:
            _loaded[method] = await asyncio.to_thread(load, METHODS[method], method)
    command = _loaded[method]
    with speaking(session.locale):
        return (await command.handler(session, parse(command.params, params, extra="forbid"))).to_wire()


def blocking(
    work: Callable[[Session, ParamsT], ResultT],
) -> Callable[[Session, ParamsT], Coroutine[Any, Any, ResultT]]:
    """Makes a command of a plain function, which may wait for a disk or a lock."""

    @functools.wraps(work)
    async def command(session: Session, params: ParamsT) -> ResultT:
        return await session.order.run(work, session, params)

    return command
