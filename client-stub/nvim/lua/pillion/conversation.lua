-- Which conversation the panel has, its title, and the choices for the messages that follow.
local messages = require('pillion.messages')
local prompt = require('pillion.prompt')
local sidecar = require('pillion.sidecar')
local state = require('pillion.state')
local transcript = require('pillion.transcript')
local tr = messages.tr

local M = {}

M.MODES = { 'ask', 'plan', 'auto' }
M.EFFORTS = { 'default', 'none', 'low', 'medium', 'high', 'max' }

local function switch_to(stored)
  if state.is_idle() then
    state.use(stored)
    state.attachments = {}
    transcript.restore(stored and stored.messages or {})
    prompt.focus()
  end
end

function M.new()
  switch_to(nil)
end

local function pick(items, title, format_item, on_choice)
  if #items == 0 then
    return messages.info(tr('Nothing was found.'))
  end
  vim.ui.select(items, { prompt = title, format_item = format_item }, function(item)
    if item then
      on_choice(item)
      state.redraw()
    end
  end)
end

--- Asks unless the user has named one.
local function choose(given, names, title, on_choice)
  if not given then
    return pick(names, title, tostring, on_choice)
  elseif not vim.list_contains(names, given) then
    return messages.not_one_of(given, names)
  end
  on_choice(given)
  state.redraw()
end

function M.history(query)
  sidecar.call('listConversations', { query = query, limit = 100 }, function(found)
    pick(found.conversations, tr('Conversation'), function(conversation)
      return conversation.title
    end, function(chosen)
      sidecar.call('getConversation', { conversationId = chosen.conversationId }, switch_to)
    end)
  end)
end

function M.rename(title)
  if not title then
    return vim.ui.input({ prompt = tr('Title: ') }, function(typed)
      return typed and M.rename(typed)
    end)
  end
  sidecar.call('renameConversation', { conversationId = state.conversation, title = title }, function()
    messages.info(tr('Renamed.'))
  end)
end

function M.choose_model(name)
  local function use(model)
    state.model, state.own_model = model, nil
    state.redraw()
  end
  if name then
    return use(name)
  end
  sidecar.call('listModels', {}, function(found)
    vim.iter(found.problems):each(messages.warn)
    pick(state.pluck(found.models, 'id'), tr('Model'), tostring, use)
  end)
end

function M.choose_scope(name)
  sidecar.call('listScopes', {}, function(found)
    choose(name, state.pluck(found.scopes, 'name'), tr('Scope'), function(scope)
      state.scope = scope ~= 'global' and scope or nil
    end)
  end)
end

function M.choose_mode(name)
  choose(name, M.MODES, tr('Mode'), function(mode)
    state.mode = mode
    if state.turn then
      messages.warn(tr('The running turn keeps its mode.'))
    end
  end)
end

function M.choose_effort(name)
  choose(name, M.EFFORTS, tr('Effort'), function(effort)
    state.effort = effort ~= 'default' and effort or nil
  end)
end

return M
