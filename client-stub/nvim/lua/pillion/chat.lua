-- The conversation in the panel, and its turns.
local approvals = require('pillion.approvals')
local messages = require('pillion.messages')
local panel = require('pillion.panel')
local sidecar = require('pillion.sidecar')
local transcript = require('pillion.transcript')
local tr = messages.tr

local M = {}

local function new_id()
  return 'nvim-' .. vim.text.hexencode(assert(vim.uv.random(12))):lower()
end

local state = { conversation = new_id(), attachments = {}, turn = nil, model = nil, scope = nil }

local function pluck(list, field)
  return vim.tbl_map(function(item)
    return item[field]
  end, list)
end

local function redraw()
  local title = { 'Pillion' }
  title[#title + 1] = state.model
  title[#title + 1] = state.scope
  title[#title + 1] = state.turn and (state.turn.progress or tr('answering…', '回复中…'))
  panel.set_bar('chat', table.concat(title, ' · '))
  local hint = state.turn and tr('Ctrl-C stops', 'Ctrl-C 停止') or tr('Enter or Ctrl-S sends', '回车或 Ctrl-S 发送')
  panel.set_bar('prompt', table.concat({ hint, unpack(pluck(state.attachments, 'label')) }, ' · '))
end

local function end_turn(turn)
  if state.turn ~= turn then
    return false
  end
  state.turn = nil
  approvals.withdraw()
  redraw()
  return true
end

--- False, with a message, while a turn runs.
local function is_idle()
  if state.turn then
    messages.warn(tr('Still answering. Wait, or :Pillion stop.', '仍在回复中。请稍候，或执行 :Pillion stop。'))
  end
  return not state.turn
end

local function with_choices(params)
  local choices = { conversationId = state.conversation, model = state.model, scopes = state.scope and { state.scope } }
  return vim.tbl_extend('keep', params, choices)
end

local function run_turn(params, on_refused)
  local turn = {}
  state.turn = turn
  panel.open()
  redraw()
  sidecar.request('sendMessage', with_choices(params), function(failure, result)
    if not end_turn(turn) then
      return
    elseif failure then
      transcript.paragraph('✗ ' .. failure.message, 'PillionError')
      -- An error that names the conversation came after the message was stored.
      return on_refused and not vim.tbl_get(failure, 'data', 'conversationId') and on_refused()
    elseif result.stopReason ~= 'end' then
      local note = tr('The reply ended early: %s.', '回复提前结束：%s。', result.stopReason)
      transcript.event({ type = 'warning', message = note })
    end
    transcript.receipt(result.receipt)
  end)
end

function M.focus()
  vim.api.nvim_set_current_win(panel.open())
  redraw()
end

function M.attach(attachment)
  table.insert(state.attachments, attachment)
  M.focus()
end

--- Without a text, sends the prompt buffer.
---@param text? string
function M.send(text, attachment)
  local message = text or panel.draft()
  if message == '' or not is_idle() then
    return
  end
  local attachments = vim.list_extend(state.attachments, { attachment })
  state.attachments = {}
  if not text then
    panel.set_draft('')
  end
  transcript.question(message, pluck(attachments, 'label'))
  run_turn({ text = message, files = pluck(attachments, 'file') }, function()
    if panel.draft() == '' then
      panel.set_draft(message)
      vim.list_extend(state.attachments, attachments)
      redraw()
    end
  end)
end

function M.hear(event)
  if state.turn and event.conversationId == state.conversation then
    transcript.event(event)
    if event.type == 'toolResult' then
      approvals.withdraw(event.id)
    end
  end
end

--- A model's download, for which Neovim by itself shows nothing.
---@param value lsp.WorkDoneProgressBegin|lsp.WorkDoneProgressReport|lsp.WorkDoneProgressEnd
function M.show_progress(value)
  local turn = state.turn
  if turn then
    turn.work = value.title or turn.work
    turn.progress = value.kind ~= 'end' and ('%s %d%%'):format(turn.work, value.percentage) or nil
    redraw()
  end
end

function M.stop()
  local turn = state.turn
  if turn then
    sidecar.request('cancelTurn', { conversationId = state.conversation }, function()
      if end_turn(turn) then
        transcript.paragraph(tr('Stopped.', '已停止。'), 'PillionNote')
      end
    end)
  end
end

function M.retry()
  sidecar.call('getConversation', { conversationId = state.conversation }, function(conversation)
    local stored = conversation.messages
    while stored[#stored].role ~= 'user' do
      table.remove(stored)
    end
    if is_idle() and conversation.conversationId == state.conversation then
      transcript.restore(stored)
      run_turn({ text = '', replaceFrom = stored[#stored].id })
    end
  end)
end

local function switch_to(conversation_id, stored)
  if is_idle() then
    state.conversation, state.attachments = conversation_id, {}
    transcript.restore(stored)
    M.focus()
  end
end

function M.new()
  switch_to(new_id(), {})
end

local function pick(items, prompt, format_item, on_choice)
  if #items == 0 then
    return messages.info(tr('Nothing was found.', '未找到任何内容。'))
  end
  vim.ui.select(items, { prompt = prompt, format_item = format_item }, function(item)
    return item and on_choice(item)
  end)
end

function M.history(query)
  sidecar.call('listConversations', { query = query, limit = 100 }, function(found)
    pick(found.conversations, tr('Conversation', '对话'), function(conversation)
      return conversation.title
    end, function(chosen)
      sidecar.call('getConversation', { conversationId = chosen.conversationId }, function(conversation)
        switch_to(conversation.conversationId, conversation.messages)
      end)
    end)
  end)
end

function M.choose_model()
  sidecar.call('listModels', {}, function(found)
    vim.iter(found.problems):each(messages.warn)
    pick(pluck(found.models, 'id'), tr('Model', '模型'), tostring, function(model)
      state.model = model
      redraw()
    end)
  end)
end

function M.choose_scope()
  sidecar.call('listScopes', {}, function(found)
    pick(pluck(found.scopes, 'name'), tr('Scope', '场景'), tostring, function(scope)
      state.scope = scope ~= 'global' and scope or nil
      redraw()
    end)
  end)
end

--- What the next message would carry, and why.
function M.explain()
  local params = with_choices({ text = panel.draft(), files = pluck(state.attachments, 'file') })
  sidecar.call('previewRequest', params, function(preview)
    panel.open()
    transcript.receipt(preview.receipt, true)
  end)
end

return M
