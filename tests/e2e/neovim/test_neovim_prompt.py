"""What is typed in the prompt."""

from tests.support.model import Reply
from tests.support.neovim import PROMPT, Neovim, ask
from tests.support.shell import command
from tests.support.sidecar import eventually


def sent(model):
    return model.last.messages[-1]["content"]


def test_the_open_file_mentions_and_a_code_block(nvim, model, workspace, write):
    write(workspace / "app.py", "one\ntwo\n")
    write(workspace / "docs" / "第3季度 notes.md", "NOTES")
    model.script(Reply("- Try:\n  ````py\n  if x:\n      ```\n  ````\nor\n```\nlast"))
    ask(nvim, ":edit app.py<CR>2Gl:Pillion ask explain this function<CR>")
    place = "app.py, cursor at line 2, column 2"
    assert (place in sent(model), f"open file ({place})" in nvim.text()) == (True, True)
    nvim.type(":Pillion insert<CR><C-w>l/if x<CR>gp")
    assert nvim.text("app.py") == "one\ntwo\nlast\nif x:\n    ```"

    nvim.lua("vim.api.nvim_input(...)", ":Pillion<CR>iSee @note")
    eventually(lambda: nvim.lua("return vim.fn.pumvisible()"), 60)
    nvim.lua("vim.api.nvim_input(...)", "<C-n><C-y>")
    nvim.wait_for("See @docs/第3季度 notes.md", PROMPT)
    nvim.lua("vim.api.nvim_input(...)", "的内容, me@app.py @../project2 @missing.<C-s>")
    nvim.wait_for("Attached: docs/第3季度 notes.md\n")
    nvim.wait_until_idle()
    assert ("NOTES" in sent(model), "Open file" in sent(model)) == (True, True)


def test_typing_in_a_turn_steers_queues_or_answers_its_question(nvim, model, workspace):
    model.script(
        Reply(calls=[command("touch a")]), Reply(calls=[command("touch b")]), Reply(calls=[command("touch c")])
    )
    nvim.type(":Pillion<CR>igo<C-s>")
    nvim.wait_for("gy allow")
    nvim.type("iyes, but be quick<C-s>")
    nvim.wait_for_notification("next step")
    nvim.type(":Pillion queue afterwards<CR>i是<C-s>")
    eventually(lambda: nvim.text().count("gy allow") == 2, 60)
    assert "yes, but be quick" in sent(model)
    nvim.type("iＮＯ，用 Ｂ<C-s>")
    eventually(lambda: nvim.text().count("gy allow") == 3, 60)
    assert "用 Ｂ" in sent(model)
    ask(nvim, "iｙ<C-s>")
    assert [(workspace / name).exists() for name in "abc"] == [True, False, True]
    assert (sent(model), nvim.text(PROMPT), nvim.text().count("## You")) == ("afterwards", "", 3)


def test_typed_text_outlasts_a_failure_a_closed_panel_and_neovim_itself(start_nvim, model, workspace):
    with Neovim(workspace, model.environment()) as nvim:
        ask(nvim, ":Pillion<CR>ifirst<C-s>")
        ask(nvim, ":Pillion model gone/x<CR>irefused<C-s>idraft<Esc>")
        assert nvim.text(PROMPT) == "refused\n\ndraft"
        nvim.type("q:bwipeout pillion://prompt<CR>:Pillion<CR>")
        assert nvim.text(PROMPT) == "refused\n\ndraft"
    nvim = start_nvim()
    nvim.type(":Pillion<CR>")
    assert nvim.text(PROMPT) == "refused\n\ndraft"
    nvim.type("gg<Up>")
    eventually(lambda: nvim.text(PROMPT) == "first", 60)
    nvim.type("<Down>")
    assert nvim.text(PROMPT) == "refused\n\ndraft"
    ask(nvim, "gg<Up><CR>")
    assert (sent(model), nvim.text(PROMPT)) == ("first", "refused\n\ndraft")


def test_a_mistyped_command_costs_no_request(nvim, model, workspace, write):
    write(workspace / ".claude/commands/greet.md", "SAY-HELLO")
    nvim.type(":Pillion<CR>i/histroy<C-s>")
    nvim.wait_for_notification("/histroy is not a command")
    assert (nvim.text(PROMPT), model.requests) == ("/histroy", [])
    ask(nvim, "<CR>")
    assert sent(model) == "/histroy"
    nvim.type("i/greet<C-s>")
    eventually(lambda: "SAY-HELLO" in sent(model), 60)


def test_opening_the_panel_warms_the_model_up(nvim):
    spy = "local s = require('pillion.sidecar'); local request = s.request; answered = {}\n"
    nvim.lua(spy + "s.request = function(m, p, f) request(m, p, function(e, r) answered[m] = r; f(e, r) end) end")
    nvim.type(":Pillion<CR>")
    eventually(lambda: nvim.lua("return answered.warmUp ~= nil"), 60)
