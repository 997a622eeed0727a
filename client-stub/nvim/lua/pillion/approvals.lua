-- Tool calls that wait for the user's word. The question takes no focus, so a stray key cannot answer it.
local messages = require('pillion.messages')
local panel = require('pillion.panel')
local transcript = require('pillion.transcript')
local tr = messages.tr

local M = {}

---@type { call: table, asker: thread }[] Only the first is shown
local waiting = {}

local function show(call)
  panel.open()
  transcript.paragraph(tr('Allow %s?', '是否允许 %s？', call.name), 'PillionWarning')
  if call.reason then
    transcript.paragraph(call.reason)
  end
  if call.diff then
    transcript.code(call.diff, 'diff')
  else
    transcript.code(vim.json.encode(call.arguments), 'json')
  end
  local always = call.canRemember and tr('ga always, ', 'ga 始终允许，') or ''
  transcript.paragraph(tr('gy allow, %sgn deny', 'gy 允许，%sgn 拒绝', always), 'PillionWarning')
  if not panel.has_focus() then
    messages.info(tr('%s waits for :Pillion allow or :Pillion deny', '%s 等待 :Pillion allow 或 :Pillion deny', call.name))
  end
end

--- Neovim runs the handler of a request in a coroutine, which waits here.
---@return 'allow'|'always'|'deny'
function M.ask(call)
  table.insert(waiting, { call = call, asker = coroutine.running() })
  if #waiting == 1 then
    show(call)
  end
  return coroutine.yield()
end

---@param decision 'allow'|'always'|'deny'
function M.answer(decision)
  local question = table.remove(waiting, 1)
  if not question then
    return messages.info(tr('Nothing waits for approval.', '没有等待批准的操作。'))
  end
  coroutine.resume(question.asker, decision)
  if waiting[1] then
    show(waiting[1].call)
  end
end

--- A call that has its result waits no longer, as when the sidecar gave up asking. Without an id, none does.
function M.withdraw(call_id)
  local before = waiting
  waiting = {}
  for _, question in ipairs(before) do
    if call_id and question.call.id ~= call_id then
      table.insert(waiting, question)
    else
      coroutine.resume(question.asker, 'deny')
    end
  end
  if waiting[1] and waiting[1] ~= before[1] then
    show(waiting[1].call)
  end
end

return M
