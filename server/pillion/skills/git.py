"""Fetches one commit of a git repository into a scratch folder. Nothing of the repository's is run."""

import asyncio
import contextlib
import os
import re
import shutil
import signal
import sys
from asyncio.subprocess import DEVNULL, PIPE
from pathlib import Path
from urllib.parse import unquote

from pillion.core.errors import InvalidInput, NotConfigured, NotFound
from pillion.core.language import tr
from pillion.core.text import one_line
from pillion.core.workspace import path_of

TIMEOUT_SECONDS = 180
_URL = re.compile(r"(?:https?|ssh|git|file)://.+|\w[\w.-]*@\w[\w.-]*:.+")
# What a browser shows for a folder, or a skill's file in it, on GitHub or GitLab.
_FOLDER_PAGE = re.compile(
    r"(https://[^/]+/[^/]+/[^/]+?)(?:/-)?/(?:tree|blob)/([^/?]+)/?([^?]*?)/?(?:SKILL\.md)?(?:\?.*)?"
)
_REF = re.compile(r"\w[\w./+-]*")
_SETTINGS = ("-c", f"core.hooksPath={os.devnull}", "-c", "core.autocrlf=false", "-c", "core.fsmonitor=false")
# Set while a git hook runs, they would turn these commands on the user's own repository.
_INHERITED = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR")


def is_git_url(source: str) -> bool:
    """A `file:` URL counts when it names a repository, since editors name any folder that way."""
    if not source.startswith("file:"):
        return bool(_URL.fullmatch(source))
    path = path_of(source.partition("#")[0])
    return path is not None and ((path / ".git").exists() or is_bare_repository(path))


def is_bare_repository(path: Path) -> bool:
    return (path / "HEAD").is_file() and (path / "objects").is_dir()


def without_credentials(text: str) -> str:
    return re.sub(r"(https?://)[^/\s]*@", r"\1", text)


def split_source(source: str) -> tuple[str, str, str]:
    """The URL, the branch, tag or commit, and the folder inside the repository."""
    url, _, fragment = source.partition("#")
    ref, _, folder = fragment.partition(":")
    if not fragment and (page := _FOLDER_PAGE.fullmatch(url)):
        url, ref, folder = page[1], unquote(page[2]), unquote(page[3])
    if ref and not _REF.fullmatch(ref):
        raise InvalidInput(tr("After # must come a branch, a tag or a commit."))
    return url, ref or "HEAD", folder


async def fetch(url: str, ref: str, target: Path) -> str:
    """Returns the commit."""
    await asyncio.to_thread(target.mkdir)
    try:
        async with asyncio.timeout(TIMEOUT_SECONDS):
            await _git(target, url, "init", "--quiet", "--template=")
            try:
                await _git(target, url, "fetch", "--quiet", "--depth=1", "--", url, ref)
                ref = "FETCH_HEAD"
            except NotFound as error:
                # A plain web server has no shallow fetch, and no server finds a shortened commit.
                if re.fullmatch("[0-9a-f]{7,64}", ref):
                    await _git(target, url, "fetch", "--quiet", "--tags", "--", url, "+refs/heads/*:refs/remotes/all/*")
                elif "shallow" in str(error):
                    await _git(target, url, "fetch", "--quiet", "--", url, ref)
                    ref = "FETCH_HEAD"
                else:
                    raise
            await _git(target, url, "checkout", "--quiet", "--detach", ref)
            return await _git(target, url, "rev-parse", "HEAD")
    except TimeoutError:
        raise _failed(url, tr("no answer in {timeout_seconds} s", timeout_seconds=TIMEOUT_SECONDS)) from None


def _program() -> str:
    # Given a bare name, `which` looks in the current folder on Windows, and that may be an untrusted workspace.
    name = "git.exe" if sys.platform == "win32" else "git"
    found = (shutil.which(os.path.join(place, name)) for place in os.get_exec_path() if os.path.isabs(place))
    if not (program := next(filter(None, found), None)):
        raise NotConfigured(tr("Install git to import from a git URL."))
    return program


async def _git(folder: Path, url: str, *words: str) -> str:
    environment = {name: value for name, value in os.environ.items() if name not in _INHERITED} | {
        "GIT_TERMINAL_PROMPT": "0",
        "GIT_ALLOW_PROTOCOL": "https:http:ssh:git:file",
        "GIT_LFS_SKIP_SMUDGE": "1",
        "LC_ALL": "C",
    }
    process = await asyncio.create_subprocess_exec(
        await asyncio.to_thread(_program),
        *_SETTINGS,
        *words,
        cwd=folder,
        env=environment,
        start_new_session=True,
        stdin=DEVNULL,
        stdout=PIPE,
        stderr=PIPE,
    )
    try:
        output, errors = await process.communicate()
    finally:
        if process.returncode is None:
            _end(process)
            await process.wait()
    if process.returncode:
        raise _failed(url, errors.decode(errors="replace"))
    return output.decode().strip()


def _end(process: asyncio.subprocess.Process) -> None:
    """With the helpers that git starts to reach a server."""
    with contextlib.suppress(ProcessLookupError):
        if sys.platform == "win32":
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGKILL)


def _failed(url: str, cause: str) -> NotFound:
    url, cause = without_credentials(url), one_line(without_credentials(cause), 400)
    return NotFound(tr("git cannot fetch {url}: {cause}", url=url, cause=cause))
