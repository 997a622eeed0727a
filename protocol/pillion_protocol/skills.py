"""Skills and slash commands."""

from typing import Literal

from pydantic import Field

from pillion_protocol.base import Model


class Shortcut(Model):
    """A slash command and welcome card that applies the skill and sends `prompt`."""

    command: str
    title: str = ""
    prompt: str = ""


class SkillId(Model):
    id: str


class Skill(SkillId):
    name: str
    description: str
    enabled: bool
    scopes: list[str]
    required_tools: list[str]
    missing_tools: list[str]
    shortcuts: list[Shortcut]
    origin: Literal["builtin", "home", "workspace"]
    path: str
    source: str | None = Field(None, description="The folder or git URL that it was imported from.")
    commit: str | None = None
    problems: list[str]


class SkillDetail(Skill):
    system_prompt: str


class SkillList(Model):
    skills: list[Skill]


class SaveSkillParams(SkillId):
    system_prompt: str
    name: str | None = None
    description: str | None = None
    required_tools: list[str] | None = None
    scopes: list[str] | None = None
    shortcuts: list[Shortcut] | None = None
    enabled: bool | None = None


class ToggleSkillParams(SkillId):
    enabled: bool | None = None


class ImportSkillsParams(Model):
    source: str = Field(description="A folder, a JSON manifest or a git URL.")


class SlashCommand(Model):
    name: str = Field(description="Without the slash.")
    description: str
    source: Literal["skill", "mcp"]
    hint: str | None = Field(None, description="What to type after the name.")


class SlashCommandList(Model):
    commands: list[SlashCommand]
