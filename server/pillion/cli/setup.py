"""`pillion setup`: with a provider's name it asks nothing, and without one it asks for all that it needs."""

import argparse
import getpass
import sys
from pathlib import Path
from typing import get_args

from pillion.app.session import Session
from pillion.cli.doctor import print_checks
from pillion.cli.rules_links import offer_rules
from pillion.cli.terminal import in_session, print_table, printable, warn
from pillion.commands.settings import check_provider, get_settings, remove_provider, save_provider
from pillion.core.errors import InvalidInput
from pillion.core.files import decode_text
from pillion.core.language import tr
from pillion.core.params import parse
from pillion.providers.config import ENVIRONMENT, LOCAL
from pillion.providers.presets import PRESETS
from pillion_protocol.base import Empty
from pillion_protocol.settings import (
    ProviderFields,
    ProviderKind,
    RemoveProviderParams,
    SaveProviderParams,
    SettingsInfo,
)

_MODELS_SHOWN = 30
_APIS = ["openai", "anthropic", "responses", "ollama"]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", nargs="?", help=f"{', '.join(PRESETS)}, local, or a name of your own with --base-url")
    parser.add_argument("--kind", choices=get_args(ProviderKind), help="default: the preset's, or openai")
    parser.add_argument("--base-url")
    parser.add_argument("--model")
    key = parser.add_mutually_exclusive_group()
    key.add_argument("--key-stdin", action="store_true", help="read the key from standard input, into the keyring")
    key.add_argument("--key-env", metavar="NAME", help="take the key from this variable whenever it is needed")
    key.add_argument("--no-key", action="store_true", help="remove its key")
    parser.add_argument("--keep-key", action="store_true", help="take the key and headers along to a new --base-url")
    parser.add_argument("--header", action="append", default=[], metavar="'NAME: VALUE'", help="may use ${env:NAME}")
    parser.add_argument("--no-check", action="store_true", help="do not try it with a request")
    parser.add_argument("--keep-default", action="store_true", help="do not make it the default")
    parser.add_argument("--remove", action="store_true", help="remove the provider and its key")
    parser.add_argument("--list", action="store_true", help="show the providers")


def run(arguments: argparse.Namespace) -> int:
    if not (arguments.name or arguments.list or sys.stdin.isatty()):
        raise InvalidInput(tr("Name a provider: pillion setup deepseek --model …"))
    if arguments.list:
        _show(in_session(lambda session: get_settings(session, Empty())))
    elif arguments.remove:
        removed = parse(RemoveProviderParams, {"name": arguments.name})
        _show(in_session(lambda session: remove_provider(session, removed)))
    else:
        try:
            params = _params(arguments)
        except EOFError:
            return 1
        _show(in_session(lambda session: _save(session, params)))
        if not arguments.no_check:
            # The provider is saved whatever this finds: its server may start later, or its variable be set elsewhere.
            print(flush=True)
            print_checks([in_session(lambda session: check_provider(session, ProviderFields(name=params.name))).check])
        if not arguments.name:
            offer_rules()
    return 0


def _params(arguments: argparse.Namespace) -> SaveProviderParams:
    fields = {
        "name": arguments.name,
        "kind": arguments.kind,
        "base_url": arguments.base_url,
        "model": arguments.model,
        "api_key": _read_key() if arguments.key_stdin else "" if arguments.no_key else None,
        "api_key_env": "" if arguments.no_key else arguments.key_env,
        "keep_key": arguments.keep_key,
        "headers": dict(map(_header, arguments.header)),
        "make_default": not arguments.keep_default,
    }
    params = parse(SaveProviderParams, fields if arguments.name else fields | _ask_provider())
    if not arguments.name and params.name != LOCAL:
        params.model = _ask_model(params)
    return params


def _read_key() -> str:
    if not (key := decode_text(sys.stdin.buffer.read(), Path("stdin")).strip()):
        raise InvalidInput(tr("Standard input held no key, so nothing was changed. --no-key removes a key."))
    return key


def _header(written: str) -> tuple[str, str]:
    name, colon, value = written.partition(":")
    if not colon:
        raise InvalidInput(tr("Give a header as 'Name: value'."))
    return name, value


async def _save(session: Session, params: SaveProviderParams) -> SettingsInfo:
    if params.name == LOCAL or params.kind == LOCAL:
        library, model = session.app.models.embedded.library, params.model or None
        await (library.obtain(model, session.client) if model else library.download(None, session.client))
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
        fields["kind"] = "backend" if name == "backend" else _choose(tr("API"), _APIS)
    if not (preset and preset.base_url):
        example = preset.url_example if preset else "http://127.0.0.1:8080/v1"
        fields["base_url"] = input(tr("Base URL, such as {url}: ", url=example))
    if preset is None or preset.key_variable:
        question = tr("Key (hidden; empty for none, or $NAME for a variable): ")
        key = getpass.getpass(question).strip()
        fields |= {"api_key_env": key[1:]} if key.startswith("$") else {"api_key": key or None}
    return fields


def _ask_model(params: SaveProviderParams) -> str:
    """Nothing is saved yet, so leaving here changes nothing."""
    found = in_session(lambda session: check_provider(session, params.model_copy(update={"model": ""})))
    if found.check.status == "error":
        warn(found.check.message)
    return _choose(tr("Model (a number, or its name)"), found.models[:_MODELS_SHOWN])


def _show(settings: SettingsInfo) -> None:
    default = settings.model.partition("/")[0]
    print_table(
        ["", tr("Provider"), tr("Kind"), "URL", tr("Model"), tr("Key")],
        [
            ("*" * (p.name == default), p.name, p.kind, p.base_url, p.model, tr("yes") * p.has_key)
            for p in settings.providers
        ],
    )
    for notice in settings.notices:
        warn(notice)
    if default == ENVIRONMENT:
        warn(tr("PILLION_PROVIDER or PILLION_BASE_URL is set, and wins over the file."))
