"""The table of commands, found by reading the modules of `pillion.commands`."""

import importlib
import inspect
import pkgutil

from pydantic.alias_generators import to_camel

from pillion import commands


def find_methods() -> dict[str, str]:
    """Each method with its module. A command is a public coroutine function of `(session, params)`."""
    methods = {}
    for found in pkgutil.iter_modules(commands.__path__):
        module = importlib.import_module(f"{commands.__name__}.{found.name}")
        for name, value in vars(module).items():
            is_own = inspect.iscoroutinefunction(value) and value.__module__ == module.__name__
            if is_own and name[0] != "_" and list(inspect.signature(value).parameters) == ["session", "params"]:
                methods[to_camel(name)] = found.name
    return methods
