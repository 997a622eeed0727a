-- Options come from setup() alone. No buffer variable, modeline or file of a workspace can choose the command.

---@class pillion.Options
---@field command? string[] The program, without `serve`: a name on PATH or an absolute path
---@field home? string Instead of the folder that all editors share
---@field env? table<string, string> More variables for the sidecar, such as PILLION_PROVIDER
---@field width? integer Columns of the chat
---@field locale? string `en` or `zh`; the default is Neovim's language

local M = {}

local defaults = { command = { 'pillion' }, env = {}, width = 64 }
local types = { command = 'table', home = 'string', env = 'table', width = 'number', locale = 'string' }

---@type pillion.Options
M.options = defaults

---@param options pillion.Options
function M.set(options)
  for name, value in pairs(options) do
    assert(types[name], ('pillion: there is no option %s'):format(name))
    vim.validate(name, value, types[name])
  end
  vim.validate('command[1]', (options.command or defaults.command)[1], 'string')
  M.options = vim.tbl_extend('force', defaults, options)
end

function M.locale()
  return M.options.locale or vim.v.lang
end

return M
