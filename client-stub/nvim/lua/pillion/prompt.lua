-- What the user types: an answer to an approval, a slash command, or a message.
local approvals = require('pillion.approvals')
local chat = require('pillion.chat')
local mentions = require('pillion.mentions')
local messages = require('pillion.messages')
local panel = require('pillion.panel')
local recall = require('pillion.recall')
local sidecar = require('pillion.sidecar')
local state = require('pillion.state')
local transcript = require('pillion.transcript')
local workspace = require('pillion.workspace')
local tr = messages.tr

local M = {}

-- The last text that was held back as a mistyped command. Sent again, it goes as it is.
local held_back

function M.focus()
  local was_open = panel.is_open()
  vim.api.nvim_set_current_win(panel.open())
  state.redraw()
  if not (was_open or state.turn) then
    -- A failure will be reported when there is a message.
    sidecar.request('warmUp', state.with_choices({}), function() end)
  end
end

function M.attach(attachment)
  table.insert(state.attachments, attachment)
  M.focus()
end

--- Skills and MCP servers have commands, which the sidecar expands.
local function send_command(name, message)
  sidecar.request('listSlashCommands', {}, function(failure, found)
    if found and vim.list_contains(state.pluck(found.commands, 'name'), name) then
      return chat.send(message)
    end
    held_back = message.text
    panel.open()
    state.give_back(message)
    local mistake = tr('/%s is not a command. Correct it, or send it again as it is.', name)
    messages.warn(failure and failure.message or mistake)
  end)
end

---@class pillion.Submission
---@field text? string Instead of the prompt buffer
---@field attachment? table
---@field queue? boolean Wait for the running turn's end, and do not steer it
---@field actions table<string, fun(argument?: string)> The plugin's own slash commands

---@param submission pillion.Submission
function M.submit(submission)
  local text = submission.text or panel.draft()
  if text == '' then
    return
  elseif not submission.text then
    panel.set_draft('')
  end
  if not submission.queue and approvals.answer_in_words(text) then
    return
  end
  recall.remember(text)
  local name, rest = (text .. ' '):match('^/([%w_:.-]+)%s(.*)$')
  if submission.actions[name] then
    return submission.actions[name](vim.trim(rest) ~= '' and vim.trim(rest) or nil)
  end
  local attachments = vim.list_extend(state.attachments, { submission.attachment })
  state.attachments = {}
  local message = {
    text = text,
    attachments = vim.list_extend(attachments, mentions.attachments(text)),
    active_file = workspace.active_file(),
  }
  if name and text ~= held_back then
    return send_command(name, message)
  end
  held_back = nil
  return (submission.queue and chat.send or chat.steer)(message)
end

--- What the next message would carry, and why.
function M.explain()
  local text = panel.draft()
  local files = state.pluck(vim.list_extend(mentions.attachments(text), state.attachments), 'file')
  local params = state.with_choices({ text = text, files = files, activeFile = workspace.active_file() })
  sidecar.call('previewRequest', params, function(preview)
    panel.open()
    transcript.receipt(preview.receipt, true)
  end)
end

return M
