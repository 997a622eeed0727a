-- The words that follow :Pillion.
local approvals = require('pillion.approvals')
local changes = require('pillion.changes')
local chat = require('pillion.chat')
local code = require('pillion.code')
local conversation = require('pillion.conversation')
local messages = require('pillion.messages')
local panel = require('pillion.panel')
local prompt = require('pillion.prompt')
local rules = require('pillion.rules')
local sidecar = require('pillion.sidecar')
local workspace = require('pillion.workspace')

local M = {}

---@alias pillion.Action fun(argument?: string, invocation: table)

local function bind(action, value)
  return function(argument)
    action(value, argument)
  end
end

---@type table<string, pillion.Action>
local rule_actions = {
  edit = rules.edit,
  on = bind(rules.switch, true),
  off = bind(rules.switch, false),
  toggle = bind(rules.switch, nil),
  explain = prompt.explain,
}

--- Runs the action that the text's first word names, and gives it the rest.
local function dispatch(actions, default, text, invocation)
  local word, rest = vim.trim(text or ''):match('^(%S*)%s*(.*)$')
  local action = actions[word == '' and default or word]
  if not action then
    return messages.not_one_of(word, vim.fn.sort(vim.tbl_keys(actions)))
  end
  action(rest ~= '' and rest or nil, invocation)
end

--- These work as slash commands in the prompt too.
---@type table<string, pillion.Action>
local slash_actions = {
  stop = chat.stop,
  retry = chat.retry,
  compact = chat.compact,
  new = conversation.new,
  history = conversation.history,
  rename = conversation.rename,
  model = conversation.choose_model,
  scope = conversation.choose_scope,
  mode = conversation.choose_mode,
  effort = conversation.choose_effort,
  changes = changes.open,
  undo = changes.undo,
  redo = changes.redo,
  rules = function(text)
    dispatch(rule_actions, 'edit', text)
  end,
}

local function selection(invocation)
  return invocation.range > 0 and workspace.attachment(invocation.line1, invocation.line2) or nil
end

local function ask(question, invocation)
  local attachment = selection(invocation)
  if question then
    prompt.submit({ text = question, attachment = attachment, actions = slash_actions })
  elseif attachment then
    prompt.attach(attachment)
  else
    prompt.focus()
  end
end

---@type table<string, pillion.Action>
local actions = vim.tbl_extend('error', slash_actions, {
  ask = ask,
  attach = function(_, invocation)
    prompt.attach(selection(invocation) or workspace.attachment())
  end,
  send = function()
    prompt.submit({ actions = slash_actions })
  end,
  queue = function(text, invocation)
    prompt.submit({ text = text, attachment = selection(invocation), queue = true, actions = slash_actions })
  end,
  insert = code.insert,
  close = panel.close,
  allow = bind(approvals.answer, 'allow'),
  conversation = bind(approvals.answer, 'conversation'),
  always = bind(approvals.answer, 'always'),
  trust = bind(approvals.answer, 'trust'),
  deny = bind(approvals.answer, 'deny'),
  restart = function()
    sidecar.stop()
    rules.refresh()
  end,
})

local ARGUMENTS = { rules = vim.tbl_keys(rule_actions), mode = conversation.MODES, effort = conversation.EFFORTS }

function M.run(invocation)
  if vim.fn.has('nvim-0.11') == 0 then
    return messages.warn(messages.tr('Neovim 0.11 or newer is needed.'))
  end
  dispatch(actions, 'ask', invocation.args, invocation)
end

---@param line string The command line, up to the cursor
function M.complete(line)
  local words = vim.split(line:match('Pil%a*%s+(.*)') or '', '%s+')
  local choices = #words == 1 and vim.tbl_keys(actions) or #words == 2 and ARGUMENTS[words[1]] or {}
  return vim.tbl_filter(function(name)
    return vim.startswith(name, words[#words])
  end, vim.fn.sort(choices))
end

return M
