-- Turns: sending, steering, queueing, stopping and retrying.
local approvals = require('pillion.approvals')
local changes = require('pillion.changes')
local drafts = require('pillion.drafts')
local messages = require('pillion.messages')
local panel = require('pillion.panel')
local recall = require('pillion.recall')
local sidecar = require('pillion.sidecar')
local state = require('pillion.state')
local transcript = require('pillion.transcript')
local usage = require('pillion.usage')
local workspace = require('pillion.workspace')
local tr = messages.tr

local M = {}

--- Last first, since each goes on top.
local function give_back(unsent)
  vim.iter(unsent):rev():each(state.give_back)
end

--- The queue goes on only after a turn that went well. Otherwise the user decides.
local function end_turn(turn, went_well)
  state.turn = nil
  approvals.withdraw()
  local unsent = vim.tbl_filter(function(message)
    return message.is_accepted
  end, turn.steering)
  if not went_well then
    unsent, state.queue = vim.list_extend(unsent, state.queue), {}
  end
  give_back(unsent)
  if state.queue[1] then
    M.send(table.remove(state.queue, 1))
  end
  state.redraw()
end

--- What the turn cost and changed, however it ended.
local function sum_up(turn, on_done)
  if turn.usage then
    transcript.paragraph(usage.describe(turn.usage, state.usage), 'PillionNote')
  end
  if not turn.has_calls then
    return on_done()
  end
  workspace.reload()
  changes.announce(turn.id, on_done)
end

--- Runs the first ending that it is given, since a reply and a stop can cross.
local function finish(turn, went_well, report)
  if not turn.is_over then
    turn.is_over = true
    report()
    sum_up(turn, function()
      end_turn(turn, went_well)
      if turn.unstored then
        state.give_back(turn.unstored)
      end
    end)
  end
end

---@param message? pillion.Message To give back unless it gets stored
local function run(method, params, message, on_result)
  local turn = { steering = {}, message = message }
  state.turn = turn
  panel.open()
  state.redraw()
  sidecar.request(method, params, function(failure, result)
    finish(turn, not failure, function()
      if not failure then
        return on_result(result)
      end
      transcript.paragraph('✗ ' .. failure.message, 'PillionError')
      -- An error that names the conversation came after the message was stored.
      turn.unstored = not vim.tbl_get(failure, 'data', 'conversationId') and message or nil
    end)
  end)
end

local function show_result(result)
  if result.stopReason ~= 'end' then
    local note = tr('The reply ended early: %s.', result.stopReason)
    transcript.event({ type = 'warning', message = note })
  end
  transcript.receipt(result.receipt)
end

--- Waits in the queue while a turn runs.
---@param message pillion.Message
function M.send(message)
  if state.turn then
    table.insert(state.queue, message)
    return state.redraw()
  end
  transcript.question(message.text, state.pluck(message.attachments, 'label'))
  local files = state.pluck(message.attachments, 'file')
  local params = state.with_choices({ text = message.text, files = files, activeFile = message.active_file })
  run('sendMessage', params, message, show_result)
end

local function remove(list, item)
  for place, each in ipairs(list) do
    if each == item then
      return table.remove(list, place)
    end
  end
end

--- Into the running turn's next request. Only text can go there, and the rest is queued.
---@param message pillion.Message
function M.steer(message)
  local turn = state.turn
  if not turn or turn.is_over or message.attachments[1] then
    return M.send(message)
  end
  table.insert(turn.steering, message)
  sidecar.request('steerTurn', { conversationId = state.conversation, text = message.text }, function(failure)
    if not failure and state.turn == turn then
      message.is_accepted = true
      return messages.info(tr('The model gets this with its next step.'))
    end
    local is_too_late = failure and vim.tbl_get(failure, 'data', 'kind') == 'notFound' and not turn.is_stopped
    if remove(turn.steering, message) then
      (is_too_late and M.send or state.give_back)(message)
    end
  end)
end

function M.hear(event)
  local turn = state.turn
  if not turn or event.conversationId ~= state.conversation then
    return
  end
  turn.id = event.turnId
  transcript.event(event)
  if event.type == 'toolCall' then
    turn.has_calls = true
  elseif event.type == 'toolResult' then
    approvals.withdraw(event.id)
    workspace.reload()
  elseif event.type == 'usage' then
    turn.usage, state.usage = event.usage, event.conversationUsage
    state.redraw()
  elseif event.type == 'steered' then
    turn.steering = vim.tbl_filter(function(message)
      return not event.text:find(message.text, 1, true)
    end, turn.steering)
  end
end

--- A model's download, for which Neovim by itself shows nothing.
---@param value lsp.WorkDoneProgressBegin|lsp.WorkDoneProgressReport|lsp.WorkDoneProgressEnd
function M.show_progress(value)
  local turn = state.turn
  if turn then
    turn.work = value.title or turn.work
    turn.progress = value.kind ~= 'end' and ('%s %d%%'):format(turn.work, value.percentage) or nil
    state.redraw()
  end
end

function M.stop()
  local turn = state.turn
  if turn then
    turn.is_stopped = true
    sidecar.request('cancelTurn', { conversationId = state.conversation }, function()
      finish(turn, false, function()
        transcript.paragraph(tr('Stopped.'), 'PillionNote')
        turn.unstored = not turn.id and turn.message or nil
      end)
    end)
  end
end

function M.retry()
  sidecar.call('getConversation', { conversationId = state.conversation }, function(conversation)
    local stored = conversation.messages
    while stored[#stored].role ~= 'user' or stored[#stored].steering do
      table.remove(stored)
    end
    local function can_start()
      return state.is_idle() and conversation.conversationId == state.conversation
    end
    if can_start() then
      changes.offer_undo(stored[#stored].id, function()
        if can_start() then
          transcript.restore(stored)
          run('sendMessage', state.with_choices({ text = '', replaceFrom = stored[#stored].id }), nil, show_result)
        end
      end)
    end
  end)
end

function M.compact()
  if state.is_idle() then
    local params = { conversationId = state.conversation, model = state.own_model or state.model }
    run('compactConversation', params, nil, function()
      local note = tr('From now on the model gets a summary of the above.')
      transcript.paragraph(note, 'PillionNote')
      if state.usage then
        state.usage.usedTokens = nil
      end
    end)
  end
end

vim.api.nvim_create_autocmd('VimLeavePre', {
  group = vim.api.nvim_create_augroup('pillion.chat', {}),
  callback = function()
    local unsent = vim.list_extend(vim.list_slice(state.turn and state.turn.steering or {}), state.queue)
    local texts = vim.list_extend(state.pluck(unsent, 'text'), { recall.set_aside(), panel.last_draft() })
    drafts.save(table.concat(texts, '\n\n'))
  end,
})

return M
