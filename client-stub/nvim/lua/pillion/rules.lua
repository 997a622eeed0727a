-- The rules switch, and a buffer in which `:write` saves the rules through the sidecar.
local messages = require('pillion.messages')
local sidecar = require('pillion.sidecar')
local tr = messages.tr

local M = {}

local SAVE_MILLISECONDS = 15000
local enabled ---@type boolean?
-- By scope. `rules` are the newest, and `revision` is the one that the draft began from.
---@type table<string, { buffer: integer, rules: table, revision: string }>
local editors = {}

function M.status()
  return enabled == nil and '' or enabled and tr('Rules on') or tr('Rules off')
end

local function editor_of(scope)
  local editor = editors[scope]
  return editor and vim.api.nvim_buf_is_loaded(editor.buffer) and editor or nil
end

local function draft(editor)
  return table.concat(vim.api.nvim_buf_get_lines(editor.buffer, 0, -1, true), '\n')
end

local function show_count(editor)
  local rules = editor.rules
  -- Code points, as the sidecar counts them.
  local length = select(2, draft(editor):gsub('[^\128-\191]', ''))
  local bar = (' %s · %s · %s%d/%d'):format(
    messages.for_bar(rules.scope),
    rules.enabled and tr('on') or tr('off'),
    length > rules.maxLength and '%#ErrorMsg#' or '',
    length,
    rules.maxLength
  )
  for _, window in ipairs(vim.fn.win_findbuf(editor.buffer)) do
    vim.wo[window][0].winbar = bar
  end
end

local function fill(editor)
  if draft(editor) ~= editor.rules.content then
    vim.api.nvim_buf_set_lines(editor.buffer, 0, -1, true, vim.split(editor.rules.content, '\n', { plain = true }))
  end
  vim.bo[editor.buffer].modified, editor.revision = false, editor.rules.revision
end

--- A draft is never replaced.
function M.changed(rules)
  if rules.scope == 'global' then
    enabled = rules.enabled
    vim.cmd.redrawstatus({ bang = true })
  end
  local editor = editor_of(rules.scope)
  if editor then
    editor.rules = rules
    if not vim.bo[editor.buffer].modified then
      fill(editor)
    end
    show_count(editor)
  end
end

function M.refresh()
  sidecar.request('getRules', {}, function(_, rules)
    return rules and M.changed(rules)
  end)
end

--- Waits for the reply, so that `:wq` stays open on a refusal.
local function save(editor, overwrite)
  local params = { scope = editor.rules.scope, content = draft(editor) }
  params.expectedRevision = not overwrite and editor.revision or nil
  local failure, saved = nil, nil
  sidecar.request('saveRules', params, function(...)
    failure, saved = ...
  end)
  vim.wait(SAVE_MILLISECONDS, function()
    return failure ~= nil or saved ~= nil
  end, 5)
  if saved then
    vim.bo[editor.buffer].modified = false
    M.changed(saved)
    messages.info(tr('Saved.'))
  elseif not failure then
    messages.warn(tr('The sidecar did not answer. Your text is still here.'))
  elseif vim.tbl_get(failure, 'data', 'kind') == 'conflict' then
    messages.warn(failure.message .. tr(' :w! overwrites them, and :e! loads them.'))
  else
    messages.warn(failure.message)
  end
end

--- `:write FILE` comes here too. It asks for a copy, and Neovim has already refused to overwrite one without `!`.
local function write(editor, overwrite, file)
  if file == vim.api.nvim_buf_get_name(editor.buffer) then
    return save(editor, overwrite)
  end
  vim.fn.writefile(vim.api.nvim_buf_get_lines(editor.buffer, 0, -1, true), file)
end

local function create(rules)
  local buffer = vim.api.nvim_create_buf(false, false)
  local editor = { buffer = buffer, rules = rules }
  vim.bo[buffer].buftype, vim.bo[buffer].bufhidden = 'acwrite', 'wipe'
  vim.bo[buffer].swapfile, vim.bo[buffer].modeline, vim.bo[buffer].filetype = false, false, 'markdown'
  vim.api.nvim_buf_set_name(buffer, 'pillion://rules/' .. rules.scope)
  -- Undo must not reach back to an empty buffer.
  vim.bo[buffer].undolevels = -1
  fill(editor)
  vim.bo[buffer].undolevels = vim.go.undolevels

  local function on(events, action)
    vim.api.nvim_create_autocmd(events, {
      buffer = buffer,
      callback = function(event)
        action(editor, vim.v.cmdbang == 1, event.match)
      end,
    })
  end
  on('BufWriteCmd', write)
  on('BufReadCmd', fill)
  on({ 'TextChanged', 'TextChangedI', 'BufWinEnter' }, show_count)
  return editor
end

function M.edit(scope)
  sidecar.call('getRules', { scope = scope }, function(rules)
    editors[rules.scope] = editor_of(rules.scope) or create(rules)
    local buffer = editors[rules.scope].buffer
    if vim.fn.win_gotoid(vim.fn.bufwinid(buffer)) == 0 then
      vim.api.nvim_open_win(buffer, true, { split = 'below', win = -1 })
    end
    M.changed(rules)
    if rules.problem then
      messages.warn(rules.problem)
    end
  end)
end

---@param on? boolean Absent flips the switch
function M.switch(on, scope)
  sidecar.call('toggleRules', { enabled = on, scope = scope }, function(rules)
    M.changed(rules)
    local state = rules.enabled and tr('on') or tr('off')
    messages.info(tr('The %s rules are %s.', rules.scope, state))
  end)
end

return M
