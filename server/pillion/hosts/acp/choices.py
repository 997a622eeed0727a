"""What the user has picked for a session, as ACP's config options: the model, the rules switch and a scope."""

import contextlib

from pillion.app.session import Session
from pillion.commands import rules
from pillion.core.errors import InvalidInput, PillionError
from pillion.core.language import tr
from pillion.core.text import one_line
from pillion.rules.scopes import GLOBAL
from pillion_protocol.base import Json
from pillion_protocol.rules import ToggleRulesParams


class Choices:
    def __init__(self, session: Session) -> None:
        self._session = session
        self.model: str | None = None
        self.scope = GLOBAL
        # Providers are asked for their models only when the user wants the list.
        self.listed_models: list[str] = []

    @property
    def scopes(self) -> list[str] | None:
        return None if self.scope == GLOBAL else [self.scope]

    def options(self) -> list[Json]:
        """A broken config.toml leaves them out, and the next turn says what is wrong with it."""
        options = []
        for build in (self._model_option, self._rules_option, self._scope_option):
            with contextlib.suppress(PillionError):
                options.append(build())
        return options

    def _model_option(self) -> Json:
        providers = self._session.app.models.providers()
        current = providers.choose(self.model).model_id
        configured = (provider.model_id for provider in providers.named.values() if provider.model)
        names = {name: name for name in (providers.default.model_id, *configured, *self.listed_models, current)}
        return {**_select("model", tr("Model"), current, names), "category": "model"}

    def _rules_option(self) -> Json:
        current = "off" if GLOBAL in self._session.app.personal_rules.switched_off() else "on"
        names = {"on": tr("Rules on"), "off": tr("Rules off")}
        return _select("rules", tr("Personal rules"), current, names)

    def _scope_option(self) -> Json:
        names = {name: name for name in (*self._session.app.personal_rules.scopes().names(), self.scope)}
        return _select("scope", tr("Scope"), self.scope, {**names, GLOBAL: tr("No scope")})

    async def choose(self, option: str, value: str) -> None:
        app = self._session.app
        match option:
            case "model":
                self.model = app.models.providers().choose(value.strip()).model_id
            case "rules":
                _check(value, ["on", "off"])
                await rules.toggle_rules(self._session, ToggleRulesParams(enabled=value == "on"))
            case "scope":
                _check(value, app.personal_rules.scopes().names())
                self.scope = value
            case _:
                _check(option, ["model", "rules", "scope"])


def _select(option: str, name: str, current: str, names: dict[str, str]) -> Json:
    values = [{"value": value, "name": shown} for value, shown in names.items()]
    return {"id": option, "name": name, "type": "select", "currentValue": current, "options": values}


def _check(value: str, allowed: list[str]) -> None:
    if value not in allowed:
        given, names = one_line(value, 64), ", ".join(allowed)
        raise InvalidInput(tr("“{given}” is not one of {names}.", given=given, names=names))
