-- The files that turns changed: their list, their diff, undo and redo.
local messages = require('pillion.messages')
local panel = require('pillion.panel')
local sidecar = require('pillion.sidecar')
local state = require('pillion.state')
local transcript = require('pillion.transcript')
local workspace = require('pillion.workspace')
local tr = messages.tr

local M = {}

local MARKS = { added = 'A', modified = 'M', deleted = 'D' }
local MOST_NAMED = 50

local function short(path)
  return (vim.fn.fnamemodify(path, ':.'):gsub('%c', ' '))
end

local function line_of(change)
  local lost = change.canUndo == false and tr(' (too large to undo)') or ''
  return ('%s %s%s'):format(MARKS[change.kind], short(change.path), lost)
end

local function show(heading, items, describe, highlight)
  if items[1] then
    local lines = vim.tbl_map(describe, vim.list_slice(items, 1, MOST_NAMED))
    lines[#lines + 1] = #items > MOST_NAMED and ('… +%d'):format(#items - MOST_NAMED) or nil
    transcript.paragraph(heading .. '\n' .. table.concat(lines, '\n'), highlight)
  end
end

local function of_turn(turn_id, callback)
  sidecar.request('listChanges', { conversationId = state.conversation, messageId = turn_id, diffs = false }, callback)
end

function M.announce(turn_id, on_done)
  of_turn(turn_id, function(_, listed)
    local heading = tr('Changed (:Pillion changes, :Pillion undo):')
    show(heading, listed and listed.changes or {}, line_of, 'PillionNote')
    on_done()
  end)
end

local function restore(method, params, on_done)
  params.conversationId = state.conversation
  sidecar.call(method, params, function(result)
    workspace.reload()
    panel.open()
    local kept = tr('Changed since, and left as they are:')
    show(tr('As before:'), result.restored, short, 'PillionNote')
    show(kept, result.conflicts, short, 'PillionWarning')
    if on_done then
      -- A retry clears the transcript.
      if result.conflicts[1] then
        messages.warn(kept .. ' ' .. table.concat(vim.tbl_map(short, result.conflicts), ', '))
      end
      on_done()
    elseif not (result.restored[1] or result.conflicts[1]) then
      messages.info(tr('There is nothing to take back.'))
    end
  end)
end

---@param path? string Only this file or folder
function M.undo(path)
  if state.is_idle() then
    restore('undoChanges', { paths = path and { vim.fs.abspath(path) } })
  end
end

function M.redo()
  if state.is_idle() then
    restore('redoChanges', {})
  end
end

--- Before a turn is run again. Nothing follows if the user backs out.
function M.offer_undo(turn_id, go_on)
  of_turn(turn_id, function(failure, listed)
    if failure then
      return messages.warn(failure.message)
    elseif not listed.changes[1] then
      return go_on()
    end
    local undo, keep = tr('Undo them and retry'), tr('Keep them and retry')
    local question = tr('Files that the last turn changed: %d', #listed.changes)
    vim.ui.select({ undo, keep }, { prompt = question }, function(chosen)
      if chosen == undo then
        restore('undoChanges', { messageId = turn_id }, go_on)
      elseif chosen then
        go_on()
      end
    end)
  end)
end

--- The whole conversation's, as a diff in a window of its own.
function M.open()
  sidecar.call('listChanges', { conversationId = state.conversation }, function(listed)
    if not listed.changes[1] then
      return messages.info(tr('No file is changed.'))
    end
    local parts = vim.tbl_map(function(change)
      return ('# %s\n%s'):format(line_of(change), change.diff or '')
    end, listed.changes)
    local text = table.concat(parts, '\n') .. '\n# ' .. table.concat(listed.notes, '\n# ')
    local buffer = vim.api.nvim_create_buf(false, true)
    vim.api.nvim_buf_set_lines(buffer, 0, -1, true, vim.split(text, '\r?\n'))
    local options = vim.bo[buffer]
    options.modeline, options.modifiable, options.bufhidden, options.filetype = false, false, 'wipe', 'diff'
    vim.keymap.set('n', 'q', '<Cmd>close<CR>', { buffer = buffer })
    vim.api.nvim_open_win(buffer, true, { split = 'below', win = -1 })
  end)
end

return M
