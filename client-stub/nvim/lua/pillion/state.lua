-- The conversation in the panel and the user's choices for it, and the two bars that show them.
local panel = require('pillion.panel')
local usage = require('pillion.usage')
local messages = require('pillion.messages')
local tr = messages.tr

---@class pillion.Message
---@field text string
---@field attachments { file: table, label: string }[]
---@field active_file? table

local M = {
  conversation = nil, ---@type string
  attachments = {},
  queue = {}, ---@type pillion.Message[] Sent one by one as turns end
  turn = nil,
  usage = nil, -- Of the whole conversation
  own_model = nil, -- Of a stored conversation. It counts until the user picks another
  model = nil,
  scope = nil,
  mode = 'ask',
  effort = nil,
}

---@param stored? table From `getConversation`. Absent begins a new one
function M.use(stored)
  stored = stored or { conversationId = 'nvim-' .. vim.text.hexencode(assert(vim.uv.random(12))):lower() }
  M.conversation, M.own_model, M.usage = stored.conversationId, stored.model, stored.usage
end

function M.pluck(list, field)
  return vim.tbl_map(function(item)
    return item[field]
  end, list)
end

function M.redraw()
  local title = { 'Pillion' }
  title[#title + 1] = M.own_model or M.model
  title[#title + 1] = M.scope
  title[#title + 1] = M.usage and usage.window(M.usage)
  title[#title + 1] = M.turn and (M.turn.progress or tr('answering…'))
  panel.set_bar('chat', table.concat(title, ' · '))

  local hints = { M.mode }
  hints[#hints + 1] = M.effort and tr('effort %s', M.effort)
  hints[#hints + 1] = M.turn and tr('Ctrl-C stops') or tr('Enter or Ctrl-S sends')
  hints[#hints + 1] = M.queue[1] and tr('%d queued', #M.queue)
  panel.set_bar('prompt', table.concat(vim.list_extend(hints, M.pluck(M.attachments, 'label')), ' · '))
end

--- False, with a message, while a turn runs.
function M.is_idle()
  if M.turn then
    messages.warn(tr('Still answering. Wait, or :Pillion stop.'))
  end
  return not M.turn
end

function M.with_choices(params)
  return vim.tbl_extend('keep', params, {
    conversationId = M.conversation,
    model = M.own_model or M.model,
    scopes = M.scope and { M.scope },
    mode = M.mode,
    effort = M.effort,
  })
end

--- Puts a message that was not sent back in the prompt, above what has been typed since.
---@param message pillion.Message
function M.give_back(message)
  panel.set_draft(vim.trim(message.text .. '\n\n' .. panel.draft()))
  for _, attachment in ipairs(message.attachments) do
    -- A mention is still in the text.
    if not attachment.is_mention then
      table.insert(M.attachments, attachment)
    end
  end
  M.redraw()
end

M.use()

return M
