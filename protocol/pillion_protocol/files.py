"""The workspace's files."""

from typing import Literal

from pydantic import Field

from pillion_protocol.base import Model, Params


class FindFilesParams(Params):
    query: str = Field(description="Letters of the path, in order. Words may come in any order. Empty lists the top.")
    limit: int = Field(50, ge=1, le=500)


class FoundFile(Model):
    uri: str
    path: str = Field(
        description="From the workspace folder, after its name if several are open. A folder's ends in /."
    )


class FoundFiles(Model):
    files: list[FoundFile] = Field(description="The best match first.")


class DiagnosticsParams(Model):
    uris: list[str]
    after_change: bool = Field(description="The files have just changed: wait up to 2 s for fresh diagnostics.")


class Diagnostic(Model):
    uri: str
    line: int = Field(description="Counts from 0.")
    severity: Literal["error", "warning"]
    message: str
    source: str | None = None


class Diagnostics(Model):
    diagnostics: list[Diagnostic] = Field(description="May include those of other files, which a change can break.")
