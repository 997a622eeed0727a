"""What the user has picked for a session, as ACP's config options: mode, model, effort, rules switch and scope."""

import asyncio
import contextlib
from typing import cast, get_args

from pillion.app.session import Session
from pillion.commands import rules
from pillion.core.errors import InvalidInput, PillionError
from pillion.core.language import tr
from pillion.core.text import one_line
from pillion.rules.scopes import GLOBAL
from pillion_protocol.base import Json
from pillion_protocol.chat import Mode
from pillion_protocol.dialog import Effort
from pillion_protocol.rules import ToggleRulesParams

DEFAULT_EFFORT = "default"
EFFORTS = [DEFAULT_EFFORT, *get_args(Effort)]
_NO_MODEL = "(none)"


def modes() -> list[Json]:
    described = [
        ("ask", tr("Ask first"), tr("File changes and commands wait for your approval")),
        ("plan", tr("Plan only"), tr("Nothing may change")),
        ("auto", tr("Work unasked"), tr("File changes and sandboxed commands run without a question")),
    ]
    return [{"id": mode, "name": name, "description": description} for mode, name, description in described]


class Choices:
    def __init__(self, session: Session) -> None:
        self._session = session
        self.model: str | None = None
        self.mode: Mode = "ask"
        self.effort: Effort | None = None
        self.scope = GLOBAL
        # Providers are asked for their models only when the user wants the list.
        self.listed_models: list[str] = []

    @property
    def scopes(self) -> list[str] | None:
        return None if self.scope == GLOBAL else [self.scope]

    async def options(self) -> list[Json]:
        """A broken config.toml leaves some out, and the next turn says what is wrong with it."""

        def read() -> list[Json]:
            options = []
            for build in (self._model_option, self._rules_option, self._scope_option):
                with contextlib.suppress(PillionError):
                    options.append(build())
            return options

        stored = await asyncio.to_thread(read)
        mode = _select("mode", tr("Mode"), self.mode, {each["id"]: each["name"] for each in modes()})
        effort = _select("effort", tr("Effort"), self.effort or DEFAULT_EFFORT, {each: each for each in EFFORTS})
        return [*stored, {**mode, "category": "mode"}, {**effort, "category": "thought_level"}]

    async def model_problem(self) -> str | None:
        """Why a message could not be sent now."""
        try:
            await asyncio.to_thread(self._session.app.models.choose, self.model)
        except PillionError as error:
            return str(error)
        return None

    def _model_option(self) -> Json:
        providers = self._session.app.models.providers()
        default = providers.find_default()
        known = (provider.model_id for provider in (default, *providers.named.values()) if provider and provider.model)
        current = self.model or (default.model_id if default else _NO_MODEL)
        names = {
            name: tr("Choose a model") if name == _NO_MODEL else name for name in (*known, *self.listed_models, current)
        }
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
            case "model" if value != _NO_MODEL:
                self.model = (await self._session.order.run(app.models.choose, value.strip())).model_id
            case "mode":
                _check(value, list(get_args(Mode)))
                self.mode = cast(Mode, value)
            case "effort":
                _check(value, EFFORTS)
                self.effort = None if value == DEFAULT_EFFORT else cast(Effort, value)
            case "rules":
                _check(value, ["on", "off"])
                await rules.toggle_rules(self._session, ToggleRulesParams(enabled=value == "on"))
            case "scope":
                _check(value, await self._session.order.run(lambda: app.personal_rules.scopes().names()))
                self.scope = value
            case _:
                _check(option, ["model", "rules", "scope", "mode", "effort"])


def _select(option: str, name: str, current: str, names: dict[str, str]) -> Json:
    values = [{"value": value, "name": shown} for value, shown in names.items()]
    return {"id": option, "name": name, "type": "select", "currentValue": current, "options": values}


def _check(value: str, allowed: list[str]) -> None:
    if value not in allowed:
        given, names = one_line(value, 64), ", ".join(allowed)
        raise InvalidInput(tr("“{given}” is not one of {names}.", given=given, names=names))
