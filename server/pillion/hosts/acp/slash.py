"""The slash commands that Pillion answers itself, since an ACP editor has no pages. None reaches the model."""

import contextlib
import re

from pillion.app.session import Session
from pillion.commands import chat, rules, run, slash_commands
from pillion.core.errors import InvalidInput, PillionError, Unreadable
from pillion.core.language import tr
from pillion.core.text import fenced, one_line, suggestion
from pillion.hosts.acp.choices import DEFAULT_EFFORT, EFFORTS, Choices, modes
from pillion.hosts.acp.conversation import ConversationActions
from pillion.hosts.acp.wording import listing, mark
from pillion_protocol.base import Empty, Json
from pillion_protocol.chat import SendMessageParams
from pillion_protocol.receipt import ReceiptEntry
from pillion_protocol.rules import Rules, SaveRulesParams, ScopeParams, ToggleRulesParams
from pillion_protocol.settings import ModelList
from pillion_protocol.skills import SkillList

_WORD_AND_REST = re.compile(r"\s*(\S*)\s*(.*)", re.DOTALL)
_HINTS = {
    "rules": "show | on | off | add TEXT | set TEXT | explain",
    "skills": "list | on ID | off ID",
    "scope": "NAME",
    "model": "PROVIDER/MODEL",
    "mode": "ask | plan | auto",
    "effort": " | ".join(EFFORTS),
    "undo": "[PATH]",
    "retry": "[TEXT]",
    "rename": "TITLE",
}


def split_command(text: str) -> tuple[str, str]:
    word, rest = _WORD_AND_REST.findall(text)[0]
    return word.lower(), rest.rstrip()


class SlashCommands:
    def __init__(self, session: Session, choices: Choices, conversation: ConversationActions) -> None:
        self._session = session
        self._choices = choices
        self._conversation = conversation

    async def available(self) -> list[Json]:
        """Ours, then those of skills and MCP prompts, which `sendMessage` expands."""
        purposes = {
            "rules": tr("Show, change, switch or explain your rules"),
            "skills": tr("List skills, or switch one"),
            "scope": tr("List scopes, or use one in this session"),
            "model": tr("List models, or use one in this session"),
            "mode": tr("Choose what may run without a question"),
            "effort": tr("Choose how hard the model thinks"),
            "changes": tr("Show the files that this conversation changed"),
            "undo": tr("Take back the last turn's changes to files"),
            "redo": tr("Take back the last undo"),
            "retry": tr("Answer the last message again, or another in its place"),
            "usage": tr("Show tokens, cost and how full the window is"),
            "compact": tr("Summarise the conversation, to make room"),
            "rename": tr("Give this conversation a title"),
        }
        found = {name: _command(name, purpose, _HINTS.get(name)) for name, purpose in purposes.items()}
        with contextlib.suppress(PillionError):
            for command in (await slash_commands.list_slash_commands(self._session, Empty())).commands:
                found.setdefault(command.name, _command(command.name, command.description, command.hint))
        return list(found.values())

    async def answer(self, message: SendMessageParams) -> str | None:
        """Markdown for the user, or None if the message is for the model."""
        name, rest = split_command(message.text)
        match name:
            case "/rules":
                return await self._rules(*split_command(rest), message)
            case "/skills":
                return await self._skills(*split_command(rest))
            case "/scope":
                return await self._scope(rest)
            case "/model":
                return await self._model(rest)
            case "/mode":
                return await self._mode(rest.lower())
            case "/effort":
                return await self._effort(rest.lower())
            case "/changes":
                return await self._conversation.changes()
            case "/undo":
                return await self._conversation.undo(rest)
            case "/redo":
                return await self._conversation.redo()
            case "/usage":
                return await self._conversation.usage()
            case "/compact":
                return await self._conversation.compact(self._choices.model)
            case "/rename":
                if not rest:
                    raise _usage("rename")
                await self._conversation.rename(rest)
                return tr("The conversation has its new title.")
        return await self._mistake(name) if re.fullmatch(r"/[\w-]+", name) else None

    async def _mistake(self, name: str) -> str | None:
        """A word that is like no command, such as /etc, is for the model."""
        known = [f"/{command['name']}".lower() for command in await self.available()]
        alike = [each for each in known if abs(len(each) - len(name)) <= 2]
        if name in known or not (hint := suggestion(name, alike)):
            return None
        return tr("`{name}` is not a command{hint}. Nothing was sent.", name=name, hint=hint)

    async def _mode(self, name: str) -> str:
        if name:
            await self._choices.choose("mode", name)
        lines = [f"{mark(mode['id'] == self._choices.mode)} {mode['id']}: {mode['description']}" for mode in modes()]
        return listing(tr("Modes, with ✓ for the one in use:"), lines)

    async def _effort(self, name: str) -> str:
        if name:
            await self._choices.choose("effort", name)
        lines = [f"{mark(effort == (self._choices.effort or DEFAULT_EFFORT))} {effort}" for effort in EFFORTS]
        return listing(tr("Efforts, with ✓ for the one in use:"), lines)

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
                return listing(tr("Your next message would carry:"), lines)
        raise _usage("rules")

    async def _skills(self, verb: str, skill_id: str) -> str:
        match verb, bool(skill_id):
            case (("" | "list"), False):
                found = SkillList.model_validate(await run(self._session, "listSkills"))
            case (("on" | "off"), True):
                switch = {"id": skill_id, "enabled": verb == "on"}
                found = SkillList.model_validate(await run(self._session, "toggleSkill", switch))
            case _:
                raise _usage("skills")
        lines = [f"{mark(skill.enabled)} {skill.id}: {one_line(skill.description, 80)}" for skill in found.skills]
        return listing(tr("Skills, with ✓ for those that are on:"), lines)

    async def _scope(self, name: str) -> str:
        if name:
            await self._choices.choose("scope", name)
        scopes = (await rules.list_scopes(self._session, Empty())).scopes
        lines = [f"{mark(scope.name == self._choices.scope)} {scope.name}" for scope in scopes]
        return listing(tr("Scopes, with ✓ for the one in use:"), lines)

    async def _model(self, name: str) -> str:
        if name:
            await self._choices.choose("model", name)
            return listing(tr("This session now uses:"), [self._choices.model or name])
        found = ModelList.model_validate(await run(self._session, "listModels"))
        self._choices.listed_models = [model.id for model in found.models]
        current = self._choices.model or found.default
        lines = [*(f"{mark(model.id == current)} {model.id}" for model in found.models), *found.problems]
        return listing(tr("Models, with ✓ for the one in use:"), lines)


def _command(name: str, description: str, hint: str | None) -> Json:
    return {"name": name, "description": description, **({"input": {"hint": hint}} if hint else {})}


def _usage(name: str) -> InvalidInput:
    return InvalidInput(tr("Write /{name} and then: {hints}", name=name, hints=_HINTS[name]))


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
    return f"{mark(entry.applied)} {entry.kind} {entry.name or entry.path} ({entry.length}): {why}"
