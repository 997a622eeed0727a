"""The one table of commands that every host serves.

A command is `async def name(session, params: ParamsModel) -> ResultModel` in the module named here. Its annotations
and docstring are its public definition. A module is imported when one of its commands is first called.
"""

import importlib
import re
from collections.abc import Awaitable, Callable
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from pillion.core.errors import InvalidInput, describe_invalid
from pillion.core.language import speaking, tr

if TYPE_CHECKING:
    from pillion.app.session import Session
    from pillion_protocol.base import Json, Model

ModelT = TypeVar("ModelT", bound="Model")

SUBJECTS = {
    "chat": "sendMessage previewRequest cancelTurn",
    "conversations": "listConversations getConversation selectBranch exportConversation deleteConversation",
    "rules": "getRules saveRules toggleRules openRulesFile listScopes listRuleHistory diffRules restoreRules",
    "project_rules": "listRules checkRules openPrivateRules listRuleTemplates applyRuleTemplate",
    "sync": "syncRules getSyncState setSync resolveSyncConflict eraseSyncedRules",
    "tools": "listTools callTool registerTools listApprovals revokeApproval getWorkspace trustWorkspace",
    "mcp": "listMcpServers saveMcpServer removeMcpServer restartMcpServer importMcpServers",
    "skills": "listSkills getSkill saveSkill toggleSkill importSkills updateSkill removeSkill listSlashCommands",
    "settings": "getSettings saveProvider removeProvider saveSetting listModels checkSetup",
}
METHODS = {method: subject for subject, methods in SUBJECTS.items() for method in methods.split()}


class Command(NamedTuple):
    handler: Callable[["Session", Any], Awaitable["Model"]]
    params: type["Model"]
    result: type["Model"]


def python_name(method: str) -> str:
    return re.sub("[A-Z]", lambda capital: f"_{capital[0].lower()}", method)


@cache
def command(method: str) -> Command:
    handler = getattr(importlib.import_module(f"{__name__}.{METHODS[method]}"), python_name(method))
    return Command(handler, handler.__annotations__["params"], handler.__annotations__["return"])


async def run(session: "Session", method: str, params: object = None) -> "Json":
    """From a wire's params to its result. Raises PillionError."""
    found = command(method)
    with speaking(session.locale):
        return (await found.handler(session, parse(found.params, params))).to_wire()


def parse(model: type[ModelT], params: object) -> ModelT:
    from pydantic import ValidationError

    try:
        # Lua and Emacs Lisp write an empty object as an empty list.
        return model.model_validate({} if params is None or params == [] else params)
    except ValidationError as error:
        faults = describe_invalid(error)
        raise InvalidInput(tr("Invalid params. {faults}.", faults=faults)) from None
