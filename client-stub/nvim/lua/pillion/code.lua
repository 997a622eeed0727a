-- Puts a code block of the transcript into the file that is being edited.
local messages = require('pillion.messages')
local panel = require('pillion.panel')
local transcript = require('pillion.transcript')
local workspace = require('pillion.workspace')
local tr = messages.tr

local M = {}

--- The model's last one that opens at or above the row. A reply that was stopped may have left it open.
local function block_at(buffer, row)
  local starts, is_reply, block, fence, indent = transcript.paragraph_starts(), false, nil, nil, nil
  for number, line in ipairs(vim.api.nvim_buf_get_lines(buffer, 0, -1, true)) do
    if starts[number] ~= nil then
      -- The blank line before a paragraph is no part of a block that was left open.
      if fence then
        table.remove(block)
      end
      is_reply, fence = starts[number], nil
    end
    if fence then
      if line:find('^%s*' .. fence .. '+%s*$') then
        fence = nil
      else
        table.insert(block, vim.startswith(line, indent) and line:sub(#indent + 1) or line)
      end
    elseif number > row then
      break
    elseif is_reply then
      indent, fence = line:match('^(%s*)(```+)[^`]*$')
      if not fence then
        indent, fence = line:match('^(%s*)(~~~+)')
      end
      block = fence and {} or block
    end
  end
  return block
end

--- The one at the cursor in the transcript, and from any other window the last one. It goes below the file's cursor.
function M.insert()
  local buffer = panel.buffer('chat')
  local block = block_at(buffer, vim.api.nvim_get_current_buf() == buffer and vim.fn.line('.') or math.huge)
  local window = workspace.editing_window()
  if not block then
    return messages.warn(tr('There is no code block here.'))
  elseif not (window and vim.bo[vim.api.nvim_win_get_buf(window)].modifiable) then
    return messages.warn(tr('No file is open for editing.'))
  end
  vim.api.nvim_set_current_win(window)
  vim.api.nvim_put(block, 'l', true, false)
end

return M
