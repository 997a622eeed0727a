"""Changing a scope's table in config.toml, and removing a scope."""

from pillion.core.config_edit import edit_config
from pillion.core.errors import InvalidInput
from pillion.core.globs import Globs, split_globs
from pillion.core.home import Home
from pillion.core.language import tr
from pillion.rules.personal import PersonalRules
from pillion.rules.scopes import BUILT_IN, GLOBAL, Scopes, check_name
from pillion.rules.settings import MAX_LENGTH
from pillion_protocol.rules import SaveScopeParams


def save_scope(home: Home, params: SaveScopeParams) -> None:
    """Writes only the fields that are given. A new name makes a scope."""
    name = _own_name(params.name)
    if params.max_length is not None and not 0 <= params.max_length <= MAX_LENGTH:
        raise InvalidInput(tr("The limit must be between 1 and {most:,} characters.", most=MAX_LENGTH))
    with edit_config(home) as config:
        scopes = Scopes(config.settings)
        for included in params.includes or ():
            scopes.check_known(included)
        if name not in scopes.names():
            config.set(("scopes", name), {})
        if params.globs is not None:
            config.set(("scopes", name, "globs"), _checked_globs(params.globs))
        if params.includes is not None:
            config.set(("scopes", name, "includes"), list(dict.fromkeys(params.includes)))
        if params.max_length is not None:
            config.set(("scopes", name, "max_length"), params.max_length or None)


def remove_scope(home: Home, personal: PersonalRules, name: str) -> None:
    """Its text stays in the history. A built-in scope returns to how it came."""
    personal.scopes().check_known(_own_name(name))
    personal.discard(name)
    with edit_config(home) as config:
        config.set(("scopes", name), None)
        scopes = Scopes(config.settings)
        for other in scopes.names() if name not in BUILT_IN else ():
            if name in (includes := scopes.definition(other).includes):
                config.set(("scopes", other, "includes"), [each for each in includes if each != name])


def _own_name(name: str) -> str:
    if check_name(name) == GLOBAL:
        raise InvalidInput(tr("Name a scope. The personal rules always apply."))
    return name


def _checked_globs(written: list[str] | str) -> list[str]:
    try:
        if isinstance(written, str):
            return Globs(split_globs(written)).written
        return Globs([glob.strip() for glob in written if glob.strip()]).written
    except ValueError as error:
        raise InvalidInput(tr("The globs cannot be read: {cause}.", cause=error)) from None
