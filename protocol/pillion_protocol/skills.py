"""Skills and slash commands."""

from typing import Literal

from pydantic import Field, model_validator

from pillion_protocol.base import Model, Params


class Shortcut(Model):
    """A slash command and welcome card that applies the skill and sends `prompt`."""

    command: str
    title: str = ""
    title_zh: str | None = Field(None, description="The title for a Chinese client, if it differs.")
    prompt: str = ""

    @model_validator(mode="before")
    @classmethod
    def _from_bare_command(cls, written: object) -> object:
        return {"command": written} if isinstance(written, str) else written


class SkillId(Params):
    id: str


class Skill(SkillId):
    name: str
    description: str
    enabled: bool
    scopes: list[str]
    required_tools: list[str]
    missing_tools: list[str]
    shortcuts: list[Shortcut]
    always: bool = Field(False, description="Applied in every turn, without being loaded.")
    always_withheld: bool | None = Field(None, description="An update asks for `always`. `updateSkill` can agree.")
    origin: Literal["builtin", "home", "user", "workspace"] = Field(
        description="`user` is a folder that other assistants read too. Only a skill of `home` can be removed."
    )
    path: str
    source: str | None = Field(None, description="The folder or git URL that it was imported from.")
    commit: str | None = None
    problems: list[str] = Field(description="Why it cannot be used, what it hides, and its commands that others have.")
    revision: str = Field("", description="Changes with its SKILL.md.")


class SkillDetail(Skill):
    system_prompt: str


class SkillList(Model):
    skills: list[Skill]
    notes: list[str] | None = Field(
        None, description="After an import or an update: what was done and what was skipped."
    )


class SaveSkillParams(SkillId):
    """Also the JSON manifest. What is left out keeps its saved value."""

    system_prompt: str
    name: str | None = Field(None, description="Empty clears it.")
    description: str | None = None
    required_tools: list[str] | None = None
    scopes: list[str] | None = None
    shortcuts: list[Shortcut] | None = None
    enabled: bool | None = None
    revision: str | None = Field(
        None, description="As listed when the form was opened, or empty for a new skill. A stale one is a `conflict`."
    )


class UpdateSkillParams(SkillId):
    replace: bool = Field(
        False, description="Replace the user's edits, which are otherwise a `conflict`, and agree to a new `always`."
    )


class ToggleSkillParams(SkillId):
    enabled: bool | None = None


class ImportSkillsParams(Params):
    source: str = Field(description="A folder, a JSON manifest or a git URL, which may end in `#ref` or `#ref:folder`.")
    replace: bool = Field(False, description="Replace skills of the same ids that came from elsewhere or were edited.")


class SlashCommand(Model):
    name: str = Field(description="Without the slash.")
    description: str
    source: Literal["skill", "command", "mcp"]
    hint: str | None = Field(None, description="What to type after the name.")


class SlashCommandList(Model):
    commands: list[SlashCommand]
