"""A real headless Neovim with the plugin, driven by keys and read through its buffers."""

import json
import os
import queue
import subprocess
import threading

from tests.support.environment import ROOT
from tests.support.programs import program
from tests.support.sidecar import PILLION, eventually

PROMPT = "pillion://prompt"

# Each line of input is a Lua chunk, and each line of output its result. Notifications are kept for the test to read.
_REMOTE_CONTROL = """
notifications, pending = {}, ''
vim.notify = function(text) table.insert(notifications, text) end
vim.fn.stdioopen({ on_stdin = function(channel, data)
  local lines = vim.split(pending .. table.concat(data, '\\n'), '\\n')
  pending = table.remove(lines)
  for _, line in ipairs(lines) do
    vim.schedule(function()
      local source, arguments = unpack(vim.json.decode(line))
      local ok, result = pcall(assert(loadstring(source)), unpack(arguments))
      vim.fn.chansend(channel, vim.json.encode({ ok = ok, result = result }) .. '\\n')
    end)
  end
end })
"""


class Neovim:
    def __init__(self, cwd, environment, **options):
        plugin = json.dumps(str(ROOT / "client-stub" / "nvim"))
        setup = f"lua vim.opt.runtimepath:prepend({plugin}); vim.o.columns = 160; vim.o.more = false"
        self.process = subprocess.Popen(
            [program("nvim"), "--clean", "--headless", "-n", "--cmd", setup, "-c", f"lua {_REMOTE_CONTROL}"],
            cwd=cwd,
            env={**os.environ, **environment},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self._replies = queue.SimpleQueue()
        self._reader = threading.Thread(target=lambda: list(map(self._replies.put, self.process.stdout)), daemon=True)
        self._reader.start()
        self.lua("require('pillion').setup(...)", {"command": PILLION, **options})

    def lua(self, source, *arguments):
        self.process.stdin.write(json.dumps([source, arguments]).encode() + b"\n")
        self.process.stdin.flush()
        reply = json.loads(self._replies.get(timeout=60))
        assert reply["ok"], reply["result"]
        return reply.get("result")

    def type(self, keys):
        """Returns when the keys have had their immediate effect."""
        self.lua("vim.api.nvim_feedkeys(vim.keycode(...), 'tx', false)", keys)

    def text(self, name="pillion://chat"):
        source = "local b = vim.fn.bufnr(...); return b > 0 and table.concat(vim.fn.getbufline(b, 1, '$'), '\\n') or ''"
        return self.lua(source, name)

    def bar(self, name):
        """A window's bar as it is drawn."""
        source = (
            "local w = vim.fn.bufwinid(...); return vim.api.nvim_eval_statusline(vim.wo[w].winbar, {winid = w}).str"
        )
        return self.lua(source, name)

    def wait_for(self, text, name="pillion://chat"):
        eventually(lambda: text in self.text(name), 60)

    def wait_until_idle(self):
        eventually(lambda: "answering" not in self.bar("pillion://chat"), 60)

    def wait_for_notification(self, text):
        eventually(lambda: any(text in each for each in self.lua("return notifications")), 60)
        self.lua("notifications = {}")

    def __enter__(self):
        return self

    def __exit__(self, *error):
        try:
            self.last_error = self.lua("vim.defer_fn(function() vim.cmd('qall!') end, 0); return vim.v.errmsg")
            self.process.wait(20)
        finally:
            self.process.kill()
            self.process.wait()
            self._reader.join(5)
            self.process.stdin.close()
            self.process.stdout.close()


def ask(nvim, keys):
    nvim.type(keys)
    nvim.wait_until_idle()
