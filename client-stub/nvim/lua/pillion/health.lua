-- `:checkhealth pillion` shows what `pillion doctor` finds.
local M = {}

local CHECK_MILLISECONDS = 30000

function M.check()
  vim.health.start('Pillion')
  local failure, checkup
  require('pillion.sidecar').request('checkSetup', {}, function(...)
    failure, checkup = ...
  end)
  vim.wait(CHECK_MILLISECONDS, function()
    return failure ~= nil or checkup ~= nil
  end)
  if not checkup then
    local silence = require('pillion.messages').tr('The sidecar did not answer.')
    return vim.health.error(failure and failure.message or silence)
  end
  local report = { ok = vim.health.ok, warning = vim.health.warn, error = vim.health.error }
  for _, check in ipairs(checkup.checks) do
    report[check.status](('%s: %s'):format(check.name, check.message), check.remedy)
  end
end

return M
