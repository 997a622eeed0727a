"""The slash commands that Pillion answers itself, since an ACP editor has no pages. None reaches the model."""

import contextlib
import re

from pillion.app.session import Session
from pillion.commands import chat, rules, settings, skills
from pillion.core.errors import InvalidInput, PillionError, Unreadable
from pillion.core.language import tr
from pillion.core.text import fenced, one_line
from pillion.hosts.acp.choices import Choices
from pillion_protocol.base import Empty, Json
from pillion_protocol.chat import SendMessageParams
from pillion_protocol.receipt import ReceiptEntry
from pillion_protocol.rules import Rules, SaveRulesParams, ScopeParams, ToggleRulesParams
from pillion_protocol.settings import ListModelsParams
from pillion_protocol.skills import ToggleSkillParams

_WORD_AND_REST = re.compile(r"\s*(\S*)\s*(.*)", re.DOTALL)
_HINTS = {
    "rules": "show | on | off | add TEXT | set TEXT | explain",
    "skills": "list | on ID | off ID",
    "scope": "NAME",
    "model": "PROVIDER/MODEL",
}


def _split(text: str) -> tuple[str, str]:
    word, rest = _WORD_AND_REST.findall(text)[0]
    return word.lower(), rest.rstrip()


class SlashCommands:
    def __init__(self, session: Session, choices: Choices) -> None:
        self._session = session
        self._choices = choices

    async def available(self) -> list[Json]:
        """Ours, then those of skills and MCP prompts, which `sendMessage` expands."""
        purposes = {
            "rules": tr("Show, change, switch or explain your rules"),
            "skills": tr("List skills, or switch one"),
            "scope": tr("List scopes, or use one in this session"),
            "model": tr("List models, or use one in this session"),
        }
        found = {name: _command(name, purpose, _HINTS[name]) for name, purpose in purposes.items()}
        with contextlib.suppress(PillionError):
            for command in (await skills.list_slash_commands(self._session, Empty())).commands:
                found.setdefault(command.name, _command(command.name, command.description, command.hint))
        return list(found.values())

    async def answer(self, message: SendMessageParams) -> str | None:
        """Markdown for the user, or None if the message is for the model."""
        name, rest = _split(message.text)
        match name:
            case "/rules":
                return await self._rules(*_split(rest), message)
            case "/skills":
                return await self._skills(*_split(rest))
            case "/scope":
                return await self._scope(rest)
            case "/model":
                return await self._model(rest)
        return None

    async def _rules(self, verb: str, text: str, message: SendMessageParams) -> str:
        session = self._session
        match verb, bool(text):
            case (("" | "show"), False):
                return _describe(await rules.get_rules(session, ScopeParams()))
            case (("on" | "off"), False):
                return _describe(await rules.toggle_rules(session, ToggleRulesParams(enabled=verb == "on")))
            case "set", True:
                return _describe(await rules.save_rules(session, SaveRulesParams(content=text)))
            case "add", True:
                current = await rules.get_rules(session, ScopeParams())
                if current.problem:
                    raise Unreadable(current.problem)
                content = "\n".join(filter(None, [current.content.rstrip("\n"), text]))
                save = SaveRulesParams(content=content, expected_revision=current.revision)
                return _describe(await rules.save_rules(session, save))
            case "explain", _:
                preview = await chat.preview_request(session, message.model_copy(update={"text": text}))
                lines = [*map(_explain, preview.receipt), *(warning.message for warning in preview.warnings)]
                return _listing(tr("Your next message would carry:"), lines)
        raise _usage("rules")

    async def _skills(self, verb: str, skill_id: str) -> str:
        match verb, bool(skill_id):
            case (("" | "list"), False):
                found = await skills.list_skills(self._session, Empty())
            case (("on" | "off"), True):
                found = await skills.toggle_skill(self._session, ToggleSkillParams(id=skill_id, enabled=verb == "on"))
            case _:
                raise _usage("skills")
        lines = [f"{_mark(skill.enabled)} {skill.id}: {one_line(skill.description, 80)}" for skill in found.skills]
        return _listing(tr("Skills, with ✓ for those that are on:"), lines)

    async def _scope(self, name: str) -> str:
        if name:
            await self._choices.choose("scope", name)
        scopes = (await rules.list_scopes(self._session, Empty())).scopes
        lines = [f"{_mark(scope.name == self._choices.scope)} {scope.name}" for scope in scopes]
        return _listing(tr("Scopes, with ✓ for the one in use:"), lines)

    async def _model(self, name: str) -> str:
        if name:
            await self._choices.choose("model", name)
            return _listing(tr("This session now uses:"), [self._choices.model or name])
        found = await settings.list_models(self._session, ListModelsParams())
        self._choices.listed_models = [model.id for model in found.models]
        current = self._choices.model or found.default
        lines = [*(f"{_mark(model.id == current)} {model.id}" for model in found.models), *found.problems]
        return _listing(tr("Models, with ✓ for the one in use:"), lines)


def _command(name: str, description: str, hint: str | None) -> Json:
    return {"name": name, "description": description, **({"input": {"hint": hint}} if hint else {})}


def _usage(name: str) -> InvalidInput:
    return InvalidInput(tr("Write /{name} and then: {hints}", name=name, hints=_HINTS[name]))


def _mark(yes: bool) -> str:
    return "✓" if yes else "-"


def _listing(heading: str, lines: list[str]) -> str:
    """Names and descriptions may come from a workspace, so they are not left to be rendered."""
    body = "\n".join(lines)
    return f"{heading}\n\n{fenced(body)}"


def _describe(current: Rules) -> str:
    state = tr("on") if current.enabled else tr("off")
    size = f"{current.length}/{current.max_length}"
    heading = tr(
        "Your rules are **{state}**: {size} characters, in `{path}`.", state=state, size=size, path=current.path
    )
    empty = tr("Add one with `/rules add TEXT`.")
    return "\n\n".join(filter(None, [heading, current.problem, fenced(current.content) if current.content else empty]))


def _explain(entry: ReceiptEntry) -> str:
    why = "; ".join(filter(None, [entry.reason, entry.detail]))
    return f"{_mark(entry.applied)} {entry.kind} {entry.name or entry.path} ({entry.length}): {why}"
