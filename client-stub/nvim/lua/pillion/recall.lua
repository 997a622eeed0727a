-- Earlier messages, for Up and Down. Those of other runs come from the history, so deleting a conversation ends them.
local panel = require('pillion.panel')
local sidecar = require('pillion.sidecar')

local M = {}

local CONVERSATIONS = 10
local texts = {} -- Newest first
local has_stored = false
-- While browsing, what the prompt held at each place that was left, edits included. The draft is at 0.
local place, left = 0, {}

--- The draft that browsing put aside.
function M.set_aside()
  return place > 0 and left[0] or ''
end

function M.remember(text)
  if text ~= texts[1] then
    table.insert(texts, 1, text)
  end
  if M.set_aside() ~= '' then
    panel.set_draft(vim.trim(M.set_aside() .. '\n\n' .. panel.draft()))
  end
  place, left = 0, {}
end

local function add_stored(conversations, on_done)
  local summary = table.remove(conversations, 1)
  if not summary then
    return on_done()
  end
  sidecar.request('getConversation', { conversationId = summary.conversationId }, function(_, conversation)
    for message in vim.iter(conversation and conversation.messages or {}):rev() do
      if message.role == 'user' and message.text ~= '' and not vim.list_contains(texts, message.text) then
        table.insert(texts, message.text)
      end
    end
    add_stored(conversations, on_done)
  end)
end

---@param step 1|-1 Towards older messages, or newer ones
function M.move(step)
  local wanted = place + step
  if wanted > #texts and not has_stored then
    has_stored = true
    sidecar.call('listConversations', { limit = CONVERSATIONS }, function(found)
      add_stored(found.conversations, function()
        M.move(step)
      end)
    end)
  elseif wanted >= 0 and wanted <= #texts then
    left[place], place = panel.draft(), wanted
    panel.set_draft(left[place] or texts[place])
  end
end

return M
