"""Every message in the source has its translation, and the catalogues hold nothing else."""

import ast
import re
import string
import tomllib

import pytest

from pillion.core.language import catalogue, speaking, tr
from tests.support.environment import ROOT

SOURCE = ROOT / "server" / "pillion"


def placeholders(message):
    return {name for _, name, _, _ in string.Formatter().parse(message) if name and name.isidentifier()}


@pytest.fixture(scope="module")
def calls():
    """Each call of `tr`, by where it stands."""
    return [
        (f"{path.relative_to(SOURCE)}:{node.lineno}", node)
        for path in SOURCE.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.Call) and getattr(node.func, "id", None) == "tr"
    ]


def test_each_message_is_a_literal_with_a_translation(calls):
    assert len(calls) > 500
    missing = [
        f"{where} {ast.unparse(call.args[0])}"
        for where, call in calls
        if len(call.args) != 1
        or not isinstance(call.args[0], ast.Constant)
        or call.args[0].value not in catalogue("zh")
    ]
    assert missing == []


def test_a_call_gives_exactly_the_values_that_its_message_names(calls):
    wrong = []
    for where, call in calls:
        message, given = call.args[0].value, {keyword.arg for keyword in call.keywords}
        if placeholders(message) != given or placeholders(catalogue("zh").get(message, "")) - given:
            wrong.append(where)
    assert wrong == []


def test_no_translation_is_unused_or_contradicted(calls):
    used = {call.args[0].value for _, call in calls}
    faults = [
        f"{file.name}: {english}"
        for file in (SOURCE / "locales" / "zh").glob("*.toml")
        for english, chinese in tomllib.loads(file.read_text("utf-8")).items()
        if english not in used or catalogue("zh")[english] != chinese
    ]
    assert faults == []


def test_braces_in_a_value_stay_text():
    with speaking("zh-CN"):
        assert tr("Cannot read {path}: {cause}.", path="{cause}", cause="{0}") == "无法读取 {cause}：{0}。"


def test_the_neovim_plugin_has_exactly_its_messages_translated():
    folder = ROOT / "client-stub/nvim"
    text = "".join(path.read_text("utf-8") for path in folder.rglob("*.lua"))
    literal = r"""('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")"""
    used = set(re.findall(rf"\btr\(\s*{literal}", text))
    assert len(used) > 50
    assert used == set(re.findall(rf"(?m)^  \[{literal}\] =", (folder / "lua/pillion/zh.lua").read_text("utf-8")))
