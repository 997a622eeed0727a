import os
import re

import psutil
import pytest

from tests.support.model import Reply, chunk, sse
from tests.support.neovim import PROMPT, ask
from tests.support.sidecar import eventually
from tests.support.slow_hub import slow_hub

RULES = "pillion://rules/global"


def open_rules(nvim):
    nvim.type(":Pillion rules<CR>")
    eventually(lambda: nvim.lua("return vim.fn.bufname()") == RULES, 60)


def edit(old, new):
    return Reply(calls=[("edit_file", {"path": "a.txt", "old_text": old, "new_text": new})])


def test_a_saved_rule_is_applied_until_it_is_switched_off(nvim, model, home):
    open_rules(nvim)
    nvim.type("iAnswer in French. 😀<Esc>:wq<CR>")
    assert (home / "personal-rules.md").read_text() == "Answer in French. 😀"
    ask(nvim, ":Pillion<CR>ihello<CR>there<C-s>")
    assert "Answer in French. 😀" in model.last.system
    assert nvim.text().startswith("## You\n\nhello\nthere\n\n## Pillion\n\nGood answer.\n\nApplied: personal rules")
    assert (nvim.text(PROMPT), nvim.lua("return require('pillion').status()")) == ("", "Rules on")

    nvim.type(":Pillion rules toggle<CR>")
    nvim.wait_for_notification("rules are off")
    ask(nvim, "iagain<Esc><CR>")
    assert ("French" in model.last.system, len(model.last.messages)) == (False, 3)
    assert nvim.lua("return require('pillion').status()") == "Rules off"
    nvim.type(":Pillion rules explain<CR>")
    nvim.wait_for("- personal rules: ")


def test_a_refused_save_or_another_windows_change_never_costs_the_draft(nvim, sidecar):
    open_rules(nvim)
    sidecar.call("saveRules", content="Theirs")
    nvim.wait_for("Theirs", RULES)
    nvim.type("4000a界<Esc>:wq<CR>")
    nvim.wait_for_notification("over the limit")
    nvim.lua("vim.cmd.doautocmd('TextChanged')")
    assert "4006/4000" in nvim.bar(RULES)

    nvim.type("ccMine<Esc>")
    sidecar.call("saveRules", content="Theirs again")
    nvim.type(":w<CR>")
    nvim.wait_for_notification(":w! overwrites")
    assert (nvim.text(RULES), sidecar.call("getRules")["content"]) == ("Mine", "Theirs again")
    nvim.type(":w!<CR>")
    assert sidecar.call("getRules")["content"] == "Mine"
    nvim.type("ccOops<Esc>:e!<CR>")
    assert nvim.text(RULES) == "Mine"


def test_a_copy_of_the_draft_is_written_to_its_file_and_saves_no_rules(nvim, sidecar, workspace, write):
    taken = write(workspace / "taken.md", "Mine")
    open_rules(nvim)
    nvim.type("i先给结论<Esc>:w 草稿.md<CR>")
    assert ((workspace / "草稿.md").read_text(encoding="utf-8"), sidecar.call("getRules")["content"]) == (
        "先给结论\n",
        "",
    )
    assert not nvim.lua("return (pcall(vim.cmd.write, 'taken.md'))")
    assert taken.read_text() == "Mine"
    nvim.type(":w! taken.md<CR>")
    assert (taken.read_text(encoding="utf-8"), sidecar.call("getRules")["content"]) == ("先给结论\n", "")
    assert nvim.lua("return vim.bo.modified")


def test_the_selection_goes_with_the_question_to_the_character(nvim, model, workspace, write):
    write(workspace / "%{1+1} 项目.py", "first\n😀 = 'saved'\nlast\n")
    nvim.lua("vim.cmd.edit(vim.fn.fnameescape(...))", "%{1+1} 项目.py")
    ask(nvim, "2Gci'未保存😀<Esc>vi':Pillion ask What is this?<CR>")
    assert model.last.messages[-1]["content"].endswith("lines 2-2:\n```\n未保存😀\n```\n\nWhat is this?")

    nvim.type("2GVj<Plug>(PillionAsk)")
    assert "%{1+1} 项目.py:2-3" in nvim.bar(PROMPT)
    ask(nvim, "iAnd this?<C-s>")
    assert "```\n😀 = '未保存😀'\nlast\n```" in model.last.messages[-1]["content"]
    ask(nvim, ":new<CR>iunnamed<Esc>:Pillion attach<CR>iWhole<C-s>")
    assert "```\nunnamed\n```" in model.last.messages[-1]["content"]


def test_a_reply_streams_and_can_be_stopped_retried_and_found_again(nvim, model):
    deltas = [{"reasoning_content": "Hm\nso"}, {"content": "Line one\r\nli"}, {"content": "ne\0two"}]
    model.script(Reply(raw=sse(*map(chunk, deltas)), gap=0.02, ending="hang"))
    nvim.type(":Pillion ask stream<CR>")
    nvim.wait_for("> Hm\n> so\n\nLine one\nline")
    nvim.type(":Pillion<CR>ikept draft<Esc>:Pillion queue<CR>")
    assert "1 queued" in nvim.bar(PROMPT)
    nvim.type(":Pillion stop<CR>")
    nvim.wait_for("Stopped.")
    assert (model.last.hung_up.wait(20), nvim.text(PROMPT)) == (True, "kept draft")

    nvim.type(":Pillion retry<CR>")
    nvim.wait_for("## You\n\nstream\n\n## Pillion\n\nGood answer.")
    nvim.wait_until_idle()
    nvim.type(":Pillion new<CR>")
    assert nvim.text() == ""
    nvim.lua("vim.ui.select = function(items, _, choose) choose(items[2] or items[1]) end")
    nvim.type(":Pillion history stream<CR>")
    nvim.wait_for("Good answer.")
    nvim.type(":Pillion model<CR>:Pillion scope<CR>")
    eventually(lambda: "mock-large" in nvim.bar("pillion://chat"))
    ask(nvim, ":Pillion ask more<CR>")
    assert (len(model.last.messages), model.last.body["model"]) == (3, "mock-large")


def test_an_edit_waits_for_approval_and_lands_in_the_buffer(nvim, model, workspace, write):
    file = write(workspace / "a.txt", "one\r\ntwo\r\n")
    model.script(edit("two", "denied"), Reply(), edit("two", "stopped"), edit("two", "2"), Reply(), edit("one", "1"))
    nvim.type(":Pillion<CR>")
    for marker, answer in [("+denied", "gn"), ("+stopped", ":Pillion stop<CR>")]:
        nvim.type("igo<C-s>")
        nvim.wait_for(marker)
        ask(nvim, answer)
    nvim.type("gy")
    nvim.wait_for_notification("Nothing waits")
    assert file.read_bytes() == b"one\r\ntwo\r\n"

    nvim.type("igo<C-s>")
    nvim.wait_for("+2")
    ask(nvim, "ga")
    assert file.read_bytes() == b"one\r\n2\r\n"
    ask(nvim, ":split a.txt<CR>Gounsaved<Esc>:Pillion ask go<CR>")
    assert (nvim.text("a.txt"), file.read_bytes()) == ("1\n2\nunsaved", b"one\r\n2\r\n")


def test_a_crash_ends_the_turn_and_the_next_message_restarts_the_sidecar(nvim, model):
    model.script(Reply("Half", ending="hang"))
    nvim.type(":Pillion ask first<CR>")
    nvim.wait_for("Half")
    [child] = psutil.Process(nvim.process.pid).children()
    child.kill()
    nvim.wait_for("The sidecar stopped")
    ask(nvim, ":Pillion ask second<CR>")
    assert model.last.messages[0]["content"] == "first"
    ask(nvim, ":Pillion restart<CR>:bwipeout pillion://chat<CR>:Pillion ask third<CR>")
    assert nvim.text().startswith("## You\n\nthird\n\n## Pillion\n\nGood answer.")


def test_project_rules_follow_the_working_directory(nvim, model, workspace, tmp_path, write):
    write(workspace / "AGENTS.md", "RULE-HERE")
    write(tmp_path / "other" / "AGENTS.md", "RULE-THERE")
    write(tmp_path / "other" / "src" / "a.py", "")
    (tmp_path / "other" / ".git").mkdir()
    ask(nvim, ":Pillion ask hi<CR>")
    assert "RULE-HERE" in model.last.system
    ask(nvim, ":cd ../other/src<CR>:Pillion ask hi<CR>")
    assert ("RULE-HERE" in model.last.system, "RULE-THERE" in model.last.system) == (False, True)


@pytest.mark.parametrize("name", ["pillion-in-workspace", "./pillion-in-workspace"])
def test_a_program_of_the_workspace_is_never_started_and_the_message_is_kept(start_nvim, workspace, write, name):
    write(workspace / name, f"#!/bin/sh\ntouch '{workspace}/ran'\n").chmod(0o755)
    nvim = start_nvim({"PATH": f".{os.pathsep}{os.environ['PATH']}"}, command=[name], locale="zh_CN")
    nvim.type(":Pillion ask 你好<CR>")
    nvim.wait_for("无法启动")
    assert (nvim.text(PROMPT), (workspace / "ran").exists()) == ("你好", False)


def test_a_download_asks_first_and_shows_its_progress(start_nvim):
    with slow_hub() as hub:
        nvim = start_nvim(env=hub.environment)
        nvim.lua("vim.ui.select = function(items, options, choose) question = options.prompt; choose(items[1]) end")
        nvim.type(":Pillion ask hi<CR>")
        eventually(lambda: re.search(r"tiny\.gguf [1-9]\d*%", nvim.bar("pillion://chat")), 60)
        assert "(0.5 GB)" in nvim.lua("return question")
        nvim.type(":Pillion stop<CR>")
        nvim.wait_for("Stopped.")


def test_completion_mistakes_and_the_health_report(nvim):
    assert nvim.lua("return vim.fn.getcompletion('Pillion rules o', 'cmdline')") == ["off", "on"]
    nvim.type(":Pillion nonsense<CR>")
    nvim.wait_for_notification("is not one of allow, always, ask")
    assert psutil.Process(nvim.process.pid).children() == []
    nvim.type(":checkhealth pillion<CR>")
    nvim.wait_for("OK", "health://")
