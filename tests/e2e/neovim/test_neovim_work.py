"""Commands, undo, usage and the questions of a turn."""

import sys

from tests.support.environment import ROOT
from tests.support.model import Reply
from tests.support.neovim import PROMPT, ask
from tests.support.shell import command, needs_sandbox
from tests.support.sidecar import eventually
from tests.support.tool_calls import configure

# A language server inside Neovim, which objects to each line that holds BAD.
LINTER = """
vim.lsp.start({ name = 'linter', cmd = function(editor)
  local function notify(_, params)
    local document = params and params.textDocument
    local text = document and (document.text or params.contentChanges and params.contentChanges[1].text)
    if not text then return true end
    local found = {}
    for row, line in ipairs(vim.split(text, '\\n')) do
      local place = { line = row - 1, character = 0 }
      local fault = { range = { start = place, ['end'] = place }, message = line, severity = 1 }
      found[#found + 1] = line:find('BAD') and fault or nil
    end
    local report = { uri = document.uri, diagnostics = found }
    vim.defer_fn(function() editor.notification('textDocument/publishDiagnostics', report) end, 100)
    return true
  end
  local function request(_, _, reply) reply(nil, { capabilities = { textDocumentSync = 1 } }); return true, 1 end
  return { notify = notify, request = request, is_closing = function() return false end, terminate = function() end }
end })
"""


def choose(nvim, *answers):
    """Each is the start of an item of `vim.ui.select`, or the text for `vim.ui.input`."""
    nvim.lua(
        """local answers = ...
        vim.ui.input = function(_, done) done(table.remove(answers, 1)) end
        vim.ui.select = function(items, options, done)
          local wanted = table.remove(answers, 1)
          local title = options.format_item or tostring
          done(vim.iter(items):find(function(item) return vim.startswith(title(item), wanted) end))
        end""",
        answers,
    )


@needs_sandbox
def test_a_commands_output_and_changes_show_and_are_undone(nvim, model, workspace, write):
    file = write(workspace / "a.txt", "old\n")
    write(workspace / ".gitignore", "go\n")
    script = "echo new > a.txt; seq 5000; until [ -e go ]; do sleep 0.05; done"
    model.script(Reply(calls=[command(script)]))
    nvim.type(":set noautoread<CR>:edit a.txt<CR>:Pillion<CR>i/mode auto<C-s>igo<C-s>")
    nvim.wait_for("│ 4999\n│ 5000")
    assert ("auto" in nvim.bar(PROMPT), nvim.text().count("\n") < 220) == (True, True)
    (workspace / "go").touch()
    nvim.wait_until_idle()
    assert ("✓ exit code 0" in nvim.text(), nvim.text().endswith("\nM a.txt"), nvim.text("a.txt")) == (
        True,
        True,
        "new",
    )

    nvim.type(":Pillion changes<CR>")
    eventually(lambda: nvim.lua("return vim.bo.filetype == 'diff' and vim.fn.search('^+new') > 0"), 60)
    for word, text in [("undo", "old"), ("redo", "new")]:
        nvim.type(f":Pillion {word}<CR>")
        nvim.wait_for(text, "a.txt")
        assert file.read_text() == f"{text}\n"
    choose(nvim, "Undo")
    nvim.type(":Pillion retry<CR>")
    eventually(lambda: len(model.requests) == 3, 60)
    assert (file.read_text(), nvim.text("a.txt")) == ("old\n", "old")


def test_a_command_reads_as_written_and_its_progress_bar_stays_one_line(nvim, model, workspace):
    first = r'printf "a\r\n\n10%%\r20%%\r"'
    wait = "until [ -e go ]; do sleep 0.05; done"
    model.script(Reply(calls=[command(f"{first}\n{wait} # \r\nprintf '完成\\nb\\n'")]))
    nvim.type(":Pillion<CR>igo<C-s>")
    nvim.wait_for("gy allow")
    assert f"command: {first}\n  │ {wait} # ^M\n" in nvim.text()
    nvim.type("gy")
    nvim.wait_for("Allowed.\n\n│ a\n│ \n│ 20%")
    (workspace / "go").touch()
    nvim.wait_until_idle()
    assert "Allowed.\n\n│ a\n│ \n│ 完成\n│ b\n\n✓" in nvim.text()


def test_the_model_hears_the_diagnostics_that_its_edit_caused(nvim, model, workspace, write):
    write(workspace / "a.txt", "BAD-before\nfine\n")
    nvim.lua(f"vim.api.nvim_create_autocmd('BufReadPost', {{ callback = function() {LINTER} end }})")
    write(workspace / "b.txt", "")
    model.script(Reply(calls=[("edit_file", {"path": "a.txt", "old_text": "fine", "new_text": "BAD-after"})]))
    ask(nvim, ":edit b.txt<CR>:Pillion mode auto<CR>:Pillion ask go<CR>")
    result = model.last.messages[-1]["content"]
    assert ("BAD-after" in result, "BAD-before" in result) == (True, False), result


def test_usage_effort_compacting_renaming_and_a_conversations_own_model(start_nvim, model, home, write):
    table = f'kind = "openai"\nbase_url = "{model.url}"\ncontext_tokens = 50000\n'
    table += "prices.m = {input = 1000, output = 2000}\n"
    write(home / "config.toml", f'model = "a/first"\n[providers.a]\n{table}[providers.b]\n{table}')
    nvim = start_nvim(dict.fromkeys(model.environment(), ""))
    model.default = Reply("Fine.", input_tokens=1000, output_tokens=500, cached_tokens=800)
    ask(nvim, ":Pillion model b/m<CR>:Pillion effort high<CR>:Pillion ask The code is 4711<CR>")
    ask(nvim, ":Pillion ask And?<CR>")
    assert nvim.text().endswith(
        "Turn: 1000 tokens in, 500 out, 80% cached, $2.0000\n"
        "Conversation: 2000 tokens in, 1000 out, 80% cached, $4.0000"
    )
    assert ("window 3%" in nvim.bar("pillion://chat"), model.last.body["reasoning_effort"]) == (True, "high")
    ask(nvim, ":Pillion compact<CR>")
    nvim.type(":Pillion rename Codes<CR>")
    nvim.wait_for_notification("Renamed")
    choose(nvim, "Codes")
    nvim.type(":Pillion new<CR>:Pillion model a/first<CR>:Pillion history<CR>")
    nvim.wait_for("4711")
    ask(nvim, ":Pillion ask more<CR>")
    assert (model.last.body["model"], b"4711" in model.last.raw) == ("m", False)


def test_trust_a_consent_for_the_conversation_and_an_mcp_servers_form(nvim, model, home, workspace, write):
    write(workspace / "AGENTS.md", "Use tabs.")
    configure(home, shop={"command": sys.executable, "args": ["-P", str(ROOT / "tests/support/whole_server.py")]})
    search = Reply(calls=[("search_personal_data", {"text": "diary"})])
    model.script(search, search)
    nvim.type(":Pillion<CR>igo<C-s>")
    nvim.wait_for(f"trusts {workspace}")
    ask(nvim, ":Pillion trust<CR>")
    assert (nvim.text().count("gy allow"), nvim.text().count("✓")) == (1, 2)

    properties = {
        "cups": {"type": "integer", "maximum": 5},
        "hot": {"type": "boolean"},
        "extras": {"type": "array", "items": {"type": "string", "enum": ["milk", "ice"]}},
    }
    order = Reply(calls=[("mcp__shop__ask", {"schema": {"type": "object", "properties": properties}})])
    model.script(order, order)
    choose(nvim, "Answer", "9", "No", "[ ] ice", "Done", "Answer", "2", "No", "Done", "Decline")
    nvim.type("i/new<C-s>iorder<C-s>")
    nvim.wait_for("Allow mcp__shop__ask?")
    ask(nvim, "gc")
    accepted, declined = (message["content"] for message in model.last.messages[-3::2])
    assert all(part in accepted for part in ('"cups":2', '"hot":false', '"extras":["ice"]')), accepted
    assert ("decline" in declined, nvim.text().count("gy allow")) == (True, 1)
