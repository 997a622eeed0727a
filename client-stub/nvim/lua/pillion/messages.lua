-- Messages for people, in English or Chinese.
local config = require('pillion.config')

local M = {}

--- Further arguments fill the chosen text's `%s`.
function M.tr(english, ...)
  local is_chinese = vim.startswith(config.locale():lower(), 'zh')
  return (is_chinese and require('pillion.zh')[english] or english):format(...)
end

function M.info(text)
  vim.notify('Pillion: ' .. text, vim.log.levels.INFO)
end

function M.warn(text)
  vim.notify('Pillion: ' .. text, vim.log.levels.WARN)
end

function M.not_one_of(word, names)
  M.warn(M.tr('“%s” is not one of %s.', word, table.concat(names, ', ')))
end

--- A window bar would run a `%{…}` in a file's or a tool's name.
function M.for_bar(text)
  return (text:gsub('%c', ' '):gsub('%%', '%%%%'))
end

return M
