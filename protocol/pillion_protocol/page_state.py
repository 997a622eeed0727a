"""What the page keeps in home: its appearance, and text that is not yet sent or saved."""

from typing import Annotated, Any, Literal

from pydantic import Field

from pillion_protocol.base import Model, Params

Version = Annotated[str, Field(pattern=r"^[a-z0-9]{1,64}$")]


class Appearance(Params):
    theme: Literal["system", "light", "dark"] | None = None
    language: Literal["system", "en", "zh-CN"] | None = None


class Draft(Model):
    key: str
    version: str
    value: Any = None


class DraftList(Model):
    drafts: list[Draft]


class SaveDraftParams(Params):
    key: str = Field(min_length=1, max_length=2000)
    version: Version = Field(description="New for each save, and chosen by the client.")
    value: Any = Field(None, description="Absent only removes what it replaces.")
    replaces: list[Version] = Field(
        default_factory=list, max_length=100, description="Other versions stay, since they are other windows' text."
    )
