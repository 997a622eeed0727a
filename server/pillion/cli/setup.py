"""`pillion setup`: with a provider's name it asks nothing, and without one it asks for all that it needs."""

import argparse
import getpass
import sys
from typing import get_args

from pillion.app.session import Session
from pillion.cli.terminal import in_session, print_table, printable, warn
from pillion.commands.settings import get_settings, list_models, remove_provider, save_provider
from pillion.core.errors import InvalidInput
from pillion.core.language import tr
from pillion.core.params import parse
from pillion.providers.config import ENVIRONMENT, LOCAL
from pillion.providers.local import embedded
from pillion.providers.presets import PRESETS
from pillion_protocol.base import Empty
from pillion_protocol.settings import ListModelsParams, ProviderKind, ProviderName, SaveProviderParams, SettingsInfo

_MODELS_SHOWN = 30


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", nargs="?", help=f"{', '.join(PRESETS)}, local, or a name of your own with --base-url")
    parser.add_argument("--kind", choices=get_args(ProviderKind), help="default: the preset's, or openai")
    parser.add_argument("--base-url")
    parser.add_argument("--model")
    key = parser.add_mutually_exclusive_group()
    key.add_argument("--key-stdin", action="store_true", help="read the key from standard input, into the keyring")
    key.add_argument("--key-env", metavar="NAME", help="take the key from this variable whenever it is needed")
    parser.add_argument("--keep-default", action="store_true", help="do not make it the default")
    parser.add_argument("--remove", action="store_true", help="remove the provider and its key")
    parser.add_argument("--list", action="store_true", help="show the providers")


def run(arguments: argparse.Namespace) -> int:
    if not (arguments.name or arguments.list or sys.stdin.isatty()):
        raise InvalidInput(tr("Name a provider: pillion setup deepseek --model …"))
    try:
        _show(_carry_out(arguments))
    except EOFError:
        return 1
    return 0


def _carry_out(arguments: argparse.Namespace) -> SettingsInfo:
    if arguments.list:
        return in_session(lambda session: get_settings(session, Empty()))
    if arguments.remove:
        return in_session(lambda session: remove_provider(session, parse(ProviderName, {"name": arguments.name})))
    fields = {
        "name": arguments.name,
        "kind": arguments.kind,
        "base_url": arguments.base_url,
        "model": arguments.model,
        "api_key": sys.stdin.read() if arguments.key_stdin else None,
        "api_key_env": arguments.key_env,
        "make_default": not arguments.keep_default,
    }
    params = parse(SaveProviderParams, fields if arguments.name else fields | _ask_provider())
    if not arguments.name and params.name != LOCAL:
        params.model = _ask_model(params)
    return in_session(lambda session: _save(session, params))


async def _save(session: Session, params: SaveProviderParams) -> SettingsInfo:
    if params.name == LOCAL or params.kind == LOCAL:
        library, model = session.app.models.embedded.library, params.model or None
        path = await (library.obtain(model, session.client) if model else library.download(None, session.client))
        if embedded.is_stand_in(path):
            warn(embedded.stand_in_notice())
    return await save_provider(session, params)


def _choose(question: str, choices: list[str]) -> str:
    """A number picks from the list, and anything else stands for itself."""
    for number, choice in enumerate(choices, 1):
        print(printable(f"{number:3}  {choice}"))
    while not (answer := input(f"{question}: ").strip()):
        pass
    return choices[int(answer) - 1] if answer.isdecimal() and 0 < int(answer) <= len(choices) else answer


def _ask_provider() -> dict[str, str | None]:
    name = _choose(tr("Provider"), [*PRESETS, LOCAL, "backend", "other"]).lower()
    fields: dict[str, str | None] = {"name": name}
    if name == LOCAL:
        return fields
    preset = PRESETS.get(name)
    if preset is None:
        fields["kind"] = "backend" if name == "backend" else _choose(tr("API"), ["openai", "anthropic"])
        fields["base_url"] = input(tr("Base URL, such as http://127.0.0.1:8080/v1: "))
    if preset is None or preset.key_variable:
        question = tr("Key (hidden; empty for none, or $NAME for a variable): ")
        key = getpass.getpass(question).strip()
        fields |= {"api_key_env": key[1:]} if key.startswith("$") else {"api_key": key or None}
    return fields


def _ask_model(params: SaveProviderParams) -> str:
    async def names(session: Session) -> list[str]:
        await save_provider(session, params.model_copy(update={"make_default": False}))
        found = await list_models(session, ListModelsParams(provider=params.name))
        for problem in found.problems:
            warn(problem)
        return [model.model for model in found.models if "/" in model.id]

    return _choose(tr("Model (a number, or its name)"), in_session(names)[:_MODELS_SHOWN])


def _show(settings: SettingsInfo) -> None:
    default = settings.model.partition("/")[0]
    print_table(
        ["", tr("Provider"), tr("Kind"), "URL", tr("Model"), tr("Key")],
        [
            ("*" * (p.name == default), p.name, p.kind, p.base_url, p.model, tr("yes") * p.has_key)
            for p in settings.providers
        ],
    )
    if default == ENVIRONMENT:
        warn(tr("PILLION_PROVIDER or PILLION_BASE_URL is set, and wins over the file."))
