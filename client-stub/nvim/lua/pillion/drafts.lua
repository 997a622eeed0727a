-- Text that was not sent when Neovim ended. It waits in a private file for the workspace's next prompt.
local workspace = require('pillion.workspace')

local M = {}

local function path()
  return vim.fs.joinpath(vim.fn.stdpath('state'), 'pillion', vim.fn.sha256(workspace.folder().uri) .. '.draft')
end

--- Adds to what another Neovim has left there.
function M.save(text)
  if vim.trim(text) ~= '' then
    vim.fn.mkdir(vim.fs.dirname(path()), 'p', tonumber('700', 8))
    local file = assert(vim.uv.fs_open(path(), 'a', tonumber('600', 8)))
    vim.uv.fs_write(file, vim.trim(text) .. '\n\n')
    vim.uv.fs_close(file)
  end
end

function M.take()
  local file = io.open(path(), 'rb')
  if not file then
    return ''
  end
  local text = file:read('*a')
  file:close()
  os.remove(path())
  return vim.trim(text)
end

return M
