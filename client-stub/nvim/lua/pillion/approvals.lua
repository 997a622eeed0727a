-- Tool calls that wait for the user's word. The question takes no focus, so a stray key cannot answer it.
local messages = require('pillion.messages')
local panel = require('pillion.panel')
local sidecar = require('pillion.sidecar')
local transcript = require('pillion.transcript')
local tr = messages.tr

local M = {}

---@type { call: table, asker: thread }[] Only the first is shown
local waiting = {}

-- What may be typed in the prompt instead of pressing a key.
local WORDS = {
  allow = { 'y', 'yes', '是', '是的', '好', '好的', '可以', '允许', '同意' },
  conversation = { 'c', 'conversation', '本次对话' },
  always = { 'a', 'always', '始终', '始终允许', '总是' },
  trust = { 't', 'trust', '信任' },
  deny = { 'n', 'no', '否', '不', '不要', '不行', '拒绝' },
}

--- A command or a text reads as it was written. Its later lines are marked, so that none passes for an argument.
local function described(arguments)
  local lines = {}
  for name, value in vim.spairs(arguments) do
    local line = name .. ': ' .. (type(value) == 'string' and value or vim.json.encode(value))
    lines[#lines + 1] = line:gsub('\r', '^M'):gsub('\n', '\n  │ ')
  end
  return table.concat(lines, '\n')
end

local function said(decision)
  return ({
    allow = tr('Allowed.'),
    conversation = tr('Allowed in this conversation.'),
    always = tr('Always allowed.'),
    deny = tr('Denied.'),
  })[decision]
end

local function show(call)
  panel.open()
  transcript.paragraph(tr('Allow %s?', call.name), 'PillionWarning')
  if call.reason then
    transcript.paragraph(call.reason)
  end
  if call.diff then
    transcript.code(call.diff, 'diff')
  elseif next(call.arguments) then
    transcript.code(described(call.arguments), 'text')
  end
  local lasting = call.canRemember and tr('gc in this conversation, ga always, ') or ''
  local keys = tr('gy allow, %sgn deny, :Pillion deny REASON', lasting)
  if call.untrustedFolders then
    local folders = table.concat(vim.tbl_map(vim.uri_to_fname, call.untrustedFolders), ', ')
    keys = keys
      .. tr(
        '\n:Pillion trust allows it, and trusts %s with its MCP servers and tools',
        folders
      )
  end
  transcript.paragraph(keys, 'PillionWarning')
  if not panel.has_focus() then
    messages.info(tr('%s waits for :Pillion allow or :Pillion deny', call.name))
  end
end

--- Neovim runs the handler of a request in a coroutine, which waits here.
---@return { decision: string, reason?: string }
function M.ask(call)
  table.insert(waiting, { call = call, asker = coroutine.running() })
  if #waiting == 1 then
    show(call)
  end
  return coroutine.yield()
end

local function trust(folders, on_done)
  if not folders[1] then
    return on_done()
  end
  sidecar.request('trustWorkspace', { trusted = true, uri = folders[1] }, function(failure)
    if failure then
      messages.warn(failure.message)
    end
    trust(vim.list_slice(folders, 2), on_done)
  end)
end

---@param decision 'allow'|'conversation'|'always'|'trust'|'deny'
---@param reason? string What the model is told with a denial
function M.answer(decision, reason)
  local question = waiting[1]
  if not question then
    return messages.info(tr('Nothing waits for approval.'))
  elseif decision == 'trust' and not question.call.untrustedFolders then
    return messages.info(tr('This question is not about trust.'))
  end
  table.remove(waiting, 1)
  local lasts = decision ~= 'trust' and question.call.canRemember
  local in_force = (lasts or decision == 'deny') and decision or 'allow'
  transcript.paragraph(said(in_force), 'PillionNote')
  trust(decision == 'trust' and question.call.untrustedFolders or {}, function()
    coroutine.resume(question.asker, { decision = in_force, reason = reason })
  end)
  if waiting[1] then
    show(waiting[1].call)
  end
end

--- Chinese input methods type full-width letters, spaces and punctuation.
local function folded(text)
  return vim.fn
    .substitute(text, '[！-～]', [[\=nr2char(char2nr(submatch(0)) - 0xFEE0)]], 'g')
    :gsub('。', '.')
    :gsub('　', ' ')
    :lower()
end

--- False if nothing waits or the text is no answer. Only a denial takes more words, which are its reason.
function M.answer_in_words(text)
  if not waiting[1] then
    return false
  end
  local word, gap, rest = folded(text):match('^([^%s,.!:]*)([%s,.!:]*)(.*)$')
  for decision, words in pairs(WORDS) do
    if vim.list_contains(words, word) and (rest == '' or decision == 'deny') then
      M.answer(decision, rest ~= '' and vim.fn.strcharpart(text, vim.fn.strchars(word .. gap)) or nil)
      return true
    end
  end
  return false
end

--- A call that has its result waits no longer, as when the sidecar gave up asking. Without an id, none does.
function M.withdraw(call_id)
  local before = waiting
  waiting = {}
  for _, question in ipairs(before) do
    if call_id and question.call.id ~= call_id then
      table.insert(waiting, question)
    else
      coroutine.resume(question.asker, { decision = 'deny' })
    end
  end
  if waiting[1] and waiting[1] ~= before[1] then
    show(waiting[1].call)
  end
end

return M
