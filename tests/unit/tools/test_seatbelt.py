"""The macOS profile, as far as it can be checked elsewhere. test_sandbox.py runs it on a Mac."""

import re
from pathlib import Path

from pillion.tools.shell import seatbelt
from pillion.tools.shell.confinement import Confinement


def test_paths_stay_text_and_the_deepest_rule_comes_last():
    root = '/Users/a/") (allow default) ("'
    view = Confinement(["/usr", f"{root}/.git"], [root], [f"{root}/conf/.env"], {}, {}, [])
    _, _, profile, *words = seatbelt.wrap(view, Path("/private/tmp/own"))
    paths = dict(word.removeprefix("-D").split("=", 1) for word in words[:-1])
    rules = [(verb, paths[name]) for verb, name in re.findall(r'\((\w+ [^()]*) \(\w+ \(param "(\w+)"', profile)]
    assert ("allow default" in profile, "network" in profile, profile.count("(")) == (False, False, profile.count(")"))
    writes = [(verb.split()[0], path) for verb, path in rules if "file-write*" in verb and path.startswith(root)]
    assert writes == [("allow", root), ("deny", f"{root}/.git"), ("deny", f"{root}/conf/.env")]
    assert ("deny file-write-unlink", f"{root}/conf") in rules
