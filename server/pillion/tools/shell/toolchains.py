"""The folders outside the workspace that a sandboxed command can read: the system's, and those of its tools."""

import functools
import glob
import os
import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from pillion.core.file_cache import stamp_of
from pillion.tools.shell.git_folders import text_of

# A list of what to hide would miss some socket, and a read-only socket still takes orders.
SYSTEM = (
    *("/bin", "/etc", "/gnu/store", "/lib", "/lib32", "/lib64", "/nix/store", "/opt", "/run/current-system"),
    *("/sbin", "/snap", "/sys", "/usr", "/var/lib/dpkg"),
    *("/Applications/Xcode.app", "/Library", "/System/Library", "/System/Cryptexes", "/System/Volumes/Preboot"),
    *("/private/var/db/dyld", "/private/var/db/timezone", "/private/var/select"),
)
# Hidden even from root.
_SYSTEM_SECRETS = (
    *("/etc/shadow", "/etc/shadow-", "/etc/gshadow", "/etc/gshadow-", "/etc/ssh", "/etc/ssl/private"),
    *("/etc/letsencrypt", "/etc/wireguard", "/Library/Keychains"),
)
_IN_USER_FOLDER = (
    *(".asdf", ".bun", ".cache/ms-playwright", ".cache/node", ".cache/pypoetry/virtualenvs", ".cargo", ".conda/envs"),
    *(".config/git", ".deno", ".dotnet", ".gem", ".ghcup"),
    *(".gradle/caches", ".gradle/wrapper", ".local/lib", ".local/pipx", ".local/share/fnm", ".local/share/hatch"),
    *(".local/share/mise", ".local/share/pipx", ".local/share/pnpm", ".local/share/uv/python", ".local/share/uv/tools"),
    *(".local/share/virtualenvs", ".m2/repository", ".nuget/packages", ".nvm", ".pyenv", ".rbenv", ".rustup"),
    *(".sdkman", ".tool-versions", ".virtualenvs", ".volta", "go/pkg", "Library/Caches/pypoetry/virtualenvs"),
)
# Each names a folder of tools or libraries, and is passed on to commands.
FOLDER_VARIABLES = (
    *("ANDROID_HOME", "CARGO_HOME", "CONDA_PREFIX", "DOTNET_ROOT", "GEM_HOME", "GOMODCACHE", "GOROOT", "JAVA_HOME"),
    *("NVM_DIR", "PYENV_ROOT", "RUSTUP_HOME", "VIRTUAL_ENV", "VOLTA_HOME"),
)
# Beside a `bin` folder, these show that its programs need their neighbours.
_OF_A_PREFIX = ("lib", "libexec", "registry")
_PROGRAM_IN_BIN = re.compile(r"""(?:^|(?<=[\s"']))(~?/[^\s"']{1,300})/bin/""")
_SITE_PACKAGES = re.compile(r"""(?:^|(?<=["']))/[^\n\0"']{1,300}/site-packages""", re.MULTILINE)
_SOCKET_PATH = re.compile(r" \d+ (/.*)")
_MAX_NAMED = 10


def system_secrets() -> list[str]:
    """With every socket that a running program has open, wherever it keeps it."""
    sockets = _SOCKET_PATH.findall(text_of(Path("/proc/net/unix")))
    return [*(path for path in _SYSTEM_SECRETS if os.access(path, os.R_OK)), *set(sockets)]


def toolchains(env: Mapping[str, str]) -> list[str]:
    """As they are spelt, so some are links or missing. Nothing that a sandboxed command can write has a say."""
    user = os.path.expanduser("~")
    found = [f"{user}/{name}" for name in _IN_USER_FOLDER] + [env[name] for name in FOLDER_VARIABLES if name in env]
    for folder in map(os.path.normpath, os.get_exec_path(env)):
        prefix = os.path.dirname(folder)
        is_prefix = prefix != f"{user}/.local" and any(os.path.isdir(f"{prefix}/{name}") for name in _OF_A_PREFIX)
        found += [folder, prefix] if is_prefix else [folder]
    return [*found, sys.prefix, sys.base_prefix]


def linked_programs(folders: Iterable[str]) -> list[str]:
    """The programs that links in these folders lead to, as from `~/bin` into one's dotfiles."""
    return [path for folder in folders for path in _linked_from(folder, stamp_of(folder) or object())]


@functools.lru_cache(64)
def _linked_from(folder: str, _stamp: object) -> list[str]:
    try:
        with os.scandir(real := os.path.realpath(folder)) as entries:
            targets = [os.path.normpath(os.path.join(real, os.readlink(each))) for each in entries if each.is_symlink()]
    except OSError:
        return []
    return [path for path in targets if os.path.isfile(path) and os.access(path, os.X_OK)]


def environments_named_in(command: str) -> list[str]:
    return [os.path.expanduser(folder) for folder in _PROGRAM_IN_BIN.findall(command)[:_MAX_NAMED]]


def behind_virtual_environments(folders: Iterable[str]) -> Iterator[str]:
    """The parts of those among these folders, the Python that each was made from, and the packages that it borrows.

    A command can write or name such a folder, so none may bring just any other into sight.
    """
    for folder in {os.path.realpath(each) for each in folders if os.path.isfile(f"{each}/pyvenv.cfg")}:
        parts = (f"{folder}/{name}" for name in ("bin", "lib", "lib64", "pyvenv.cfg"))
        yield from (part for part in parts if os.path.realpath(part).startswith(f"{folder}/"))
        for key, _, value in (line.partition("=") for line in text_of(Path(folder, "pyvenv.cfg")).splitlines()):
            prefix = os.path.dirname(value.strip())
            if key.strip() == "home" and glob.glob(f"{glob.escape(prefix)}/lib/python3*/os.py"):
                yield prefix
        for file in glob.glob(f"{glob.escape(folder)}/lib/python3*/site-packages/*.pth"):
            lent = _SITE_PACKAGES.findall(text_of(Path(file)))
            yield from (path for path in lent if os.path.realpath(path).endswith("/site-packages"))
