-- The words that follow :Pillion.
local approvals = require('pillion.approvals')
local chat = require('pillion.chat')
local messages = require('pillion.messages')
local panel = require('pillion.panel')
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
  explain = chat.explain,
}

--- Runs the action that the text's first word names, and gives it the rest.
local function dispatch(actions, default, text, invocation)
  local word, rest = vim.trim(text or ''):match('^(%S*)%s*(.*)$')
  local action = actions[word == '' and default or word]
  if not action then
    local known = table.concat(vim.fn.sort(vim.tbl_keys(actions)), ', ')
    return messages.warn(messages.tr('“%s” is not one of %s.', '“%s”无效，可选值：%s。', word, known))
  end
  action(rest ~= '' and rest or nil, invocation)
end

local function selection(invocation)
  return invocation.range > 0 and workspace.attachment(invocation.line1, invocation.line2) or nil
end

local function ask(question, invocation)
  local attachment = selection(invocation)
  if question then
    chat.send(question, attachment)
  elseif attachment then
    chat.attach(attachment)
  else
    chat.focus()
  end
end

---@type table<string, pillion.Action>
local actions = {
  ask = ask,
  attach = function(_, invocation)
    chat.attach(selection(invocation) or workspace.attachment())
  end,
  send = function()
    chat.send()
  end,
  stop = chat.stop,
  retry = chat.retry,
  new = chat.new,
  history = chat.history,
  model = chat.choose_model,
  scope = chat.choose_scope,
  close = panel.close,
  allow = bind(approvals.answer, 'allow'),
  always = bind(approvals.answer, 'always'),
  deny = bind(approvals.answer, 'deny'),
  rules = function(text, invocation)
    dispatch(rule_actions, 'edit', text, invocation)
  end,
  restart = function()
    sidecar.stop()
    rules.refresh()
  end,
}

function M.run(invocation)
  if vim.fn.has('nvim-0.11') == 0 then
    return messages.warn(messages.tr('Neovim 0.11 or newer is needed.', '需要 Neovim 0.11 或更高版本。'))
  end
  dispatch(actions, 'ask', invocation.args, invocation)
end

---@param line string The command line, up to the cursor
function M.complete(line)
  local words = vim.split(line:match('Pil%a*%s+(.*)') or '', '%s+')
  local choices = #words == 1 and actions or #words == 2 and words[1] == 'rules' and rule_actions or {}
  return vim.tbl_filter(function(name)
    return vim.startswith(name, words[#words])
  end, vim.fn.sort(vim.tbl_keys(choices)))
end

return M
