"""The user's own git settings. Without them, git in the sandbox would see other changes than theirs does."""

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from pillion.tools.shell.git_folders import text_of

_NAMED_FILE = re.compile(
    r'^[ \t]*(?:\[.*\][ \t]*)?(path|excludesfile|attributesfile)[ \t]*=[ \t]*"?([^"#;\n\0]+)', re.I | re.M
)
_MAX_CONFIGS = 30


class GitSettings(NamedTuple):
    configs: list[str]
    # Ignore and attribute files.
    lists: list[str]


def user_git_settings(is_in_workspace: Callable[[str], bool]) -> GitSettings:
    """What a file of the workspace names is not followed, since a command may have written that."""
    user = os.path.expanduser("~")
    configs = [f"{user}/.gitconfig", f"{user}/.config/git/config"]
    lists = [f"{user}/.config/git/ignore", f"{user}/.config/git/attributes"]
    for config in configs:
        if not os.path.isfile(config) or is_in_workspace(config):
            continue
        for key, value in _NAMED_FILE.findall(text_of(Path(config))):
            path = os.path.normpath(os.path.join(os.path.dirname(config), os.path.expanduser(value.strip())))
            if key.lower() != "path":
                lists.append(path)
            # In a section for a diff tool, `path` names a program.
            elif path not in configs and len(configs) < _MAX_CONFIGS and not os.access(path, os.X_OK):
                configs.append(path)
    return GitSettings(list(filter(os.path.isfile, configs)), list(filter(os.path.isfile, lists)))
