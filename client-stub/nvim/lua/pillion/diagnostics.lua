-- Answers `getDiagnostics`, so that the model hears what its edit broke.
local workspace = require('pillion.workspace')

local M = {}

local WAIT_MILLISECONDS = 2000
-- Servers often clear their diagnostics first, and send the new ones just after.
local SETTLE_MILLISECONDS = 200

local function has_server(buffer)
  return vim.iter(vim.lsp.get_clients({ bufnr = buffer })):any(function(client)
    return client.name ~= 'pillion'
  end)
end

--- Neovim runs the handler of a request in a coroutine, which waits here.
local function wait_for_news(buffers)
  local asker, is_waiting, listener = coroutine.running(), true, nil
  local function wake()
    if is_waiting then
      is_waiting = false
      vim.api.nvim_del_autocmd(listener)
      coroutine.resume(asker)
    end
  end
  listener = vim.api.nvim_create_autocmd('DiagnosticChanged', {
    callback = function(event)
      if buffers[event.buf] then
        vim.defer_fn(wake, SETTLE_MILLISECONDS)
      end
    end,
  })
  vim.defer_fn(wake, WAIT_MILLISECONDS)
  coroutine.yield()
end

--- Those of every buffer, since a change can break other files.
function M.answer(params)
  workspace.reload()
  local awaited = {}
  for _, uri in ipairs(has_server() and params.uris or {}) do
    -- A server checks only loaded files. Unless this one is checked now, its old faults would later pass for new.
    local buffer = vim.uv.fs_stat(vim.uri_to_fname(uri)) and vim.uri_to_bufnr(uri)
    local is_new = buffer and not vim.api.nvim_buf_is_loaded(buffer) and pcall(vim.fn.bufload, buffer)
    if buffer and (is_new or params.afterChange and has_server(buffer)) then
      awaited[buffer] = true
    end
  end
  if next(awaited) then
    wait_for_news(awaited)
  end
  local found = vim.diagnostic.get(nil, { severity = { min = vim.diagnostic.severity.WARN } })
  local diagnostics = vim.iter(found):map(function(each)
    return vim.api.nvim_buf_is_valid(each.bufnr)
        and {
          uri = vim.uri_from_bufnr(each.bufnr),
          line = each.lnum,
          severity = each.severity == vim.diagnostic.severity.ERROR and 'error' or 'warning',
          message = each.message,
          source = each.source,
        }
      or nil
  end)
  return { diagnostics = diagnostics:totable() }
end

return M
