"""A local tool: a manifest that names a command, which gets the arguments as JSON on stdin."""

import asyncio
import json
import os
import sys
import tomllib
from collections.abc import Callable
from pathlib import Path

import webencodings
from pydantic import AliasChoices, ConfigDict, Field, ValidationError

from pillion.core.errors import InvalidInput, describe_invalid
from pillion.core.files import unreadable
from pillion.core.jsonc import parse_object
from pillion.core.text import sha256
from pillion.core.tool import Tool
from pillion.core.turn import Turn
from pillion.core.workspace import Workspace
from pillion.tools.programs import Program, prepare
from pillion.tools.running import run_program
from pillion.tools.schemas import check_name, for_models
from pillion.tools.variables import expand
from pillion_protocol.base import Json, Model
from pillion_protocol.tools import ToolResult


class Manifest(Model):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    name: str | None = None
    description: str
    input_schema: Json = Field(
        default_factory=lambda: {"type": "object", "properties": {}},
        validation_alias=AliasChoices("inputSchema", "input_schema", "parameters"),
    )
    command: str | list[str] = Field(min_length=1)
    args: list[str] = Field(default_factory=list)
    env: dict[str, str] = Field(default_factory=dict)
    cwd: str = ""
    timeout_seconds: float = Field(60, gt=0, le=86_400)
    enabled: bool = True


def load_manifest(path: Path, text: str, workspace: Workspace, check_trust: Callable[[], None]) -> Tool | None:
    """None if it is switched off. Raises Unreadable."""
    try:
        written = tomllib.loads(text) if path.suffix.lower() == ".toml" else parse_object(text, path)
        written.pop("$schema", None)
        manifest = Manifest.model_validate(written)
        name = manifest.name or (path.parent.name if path.name == "tool.json" else path.stem)
        check_name(name)
        for_models(manifest.input_schema)
    except ValidationError as error:
        raise unreadable(path, describe_invalid(error)) from None
    except (tomllib.TOMLDecodeError, InvalidInput) as error:
        raise unreadable(path, str(error).rstrip(".。")) from None

    def find_program() -> Program:
        check_trust()
        return _program(manifest, path.parent, workspace.root_of(path) or next(iter(workspace.roots), None))

    async def run(arguments: Json, turn: Turn | None) -> ToolResult:
        return await _run(await asyncio.to_thread(find_program), arguments, manifest.timeout_seconds)

    if not manifest.enabled:
        return None
    identity = sha256(json.dumps([str(path), manifest.command, manifest.args, manifest.env, manifest.cwd]))
    return Tool(name, manifest.description, manifest.input_schema, run, source="local", identity=identity)


def _program(manifest: Manifest, folder: Path, root: Path | None) -> Program:
    written = [*([manifest.command] if isinstance(manifest.command, str) else manifest.command), *manifest.args]
    env = {"PILLION_WORKSPACE": str(root or ""), **{name: expand(text, root) for name, text in manifest.env.items()}}
    if sys.platform == "win32":
        # A tool in Python would otherwise write its output in the console's code page.
        env.setdefault("PYTHONUTF8", "1")
    cwd = folder / os.path.expanduser(expand(manifest.cwd, root))
    return prepare([expand(word, root, env) for word in written], env, cwd)


async def _run(program: Program, arguments: Json, seconds: float) -> ToolResult:
    finished = await run_program(program, f"{json.dumps(arguments)}\n".encode(), seconds)
    # The command has run. If a stray byte made that an error, the model would run it again.
    said = webencodings.decode(finished.output, "utf-8", errors="replace")[0]
    if "\0" in said:
        said = f"[Binary output of {len(finished.output)} bytes, which cannot be shown here]"
    if finished.status:
        return ToolResult(is_error=True, text=f"The command failed ({finished.complaint}).\n{said.strip()}".strip())
    return _result(said)


def _result(output: str) -> ToolResult:
    """Output is the text. A JSON object with `text`, and nothing but a result's fields, is the whole result."""
    try:
        data = json.loads(output) if output.lstrip()[:1] in ("{", "[") else None
        json.dumps(data, allow_nan=False, ensure_ascii=False).encode()
        if isinstance(data, dict) and "text" in data and data.keys() <= {"text", "isError", "data"}:
            return ToolResult.model_validate(data, extra="ignore")
    except (ValueError, RecursionError):
        data = None
    return ToolResult(text=output.rstrip("\r\n"), data=data)
