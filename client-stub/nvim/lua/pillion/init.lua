-- What a user's configuration calls.
local M = {}

---@param options? pillion.Options
function M.setup(options)
  require('pillion.config').set(options or {})
end

--- For a status line. Empty until the sidecar has been started.
---@return string
function M.status()
  return require('pillion.rules').status()
end

return M
