-- An MCP server's question, field by field through `vim.ui`. The sidecar checks the values, and asks again.
local panel = require('pillion.panel')
local transcript = require('pillion.transcript')
local tr = require('pillion.messages').tr

local M = {}

--- Neovim runs the handler of a request in a coroutine, which waits here.
local function await(ask, ...)
  local asker, arguments = coroutine.running(), { ... }
  table.insert(arguments, function(answer)
    coroutine.resume(asker, answer)
  end)
  vim.schedule(function()
    ask(unpack(arguments))
  end)
  return coroutine.yield()
end

---@param options { title: string, value: any }[]
local function select(prompt, options)
  return await(vim.ui.select, options, {
    prompt = prompt,
    format_item = function(option)
      return option.title
    end,
  })
end

local function pick_several(prompt, field)
  local chosen = {}
  for _, value in ipairs(field.default or {}) do
    chosen[value] = true
  end
  while true do
    local options, values = { { title = tr('Done') } }, {}
    for _, option in ipairs(field.options) do
      table.insert(options, { title = (chosen[option.value] and '[x] ' or '[ ] ') .. option.title, value = option.value })
      values[#values + 1] = chosen[option.value] and option.value or nil
    end
    local option = select(prompt, options)
    if not (option and option.value) then
      return option and { value = (values[1] or field.required) and values or nil }
    end
    chosen[option.value] = not chosen[option.value]
  end
end

---@return { value: any }? answer Absent if the user closed the question. It has no value for a field that is left out
local function ask_field(field)
  local prompt = field.description and ('%s (%s)'):format(field.title, field.description) or field.title
  if field.type == 'choices' then
    return pick_several(prompt, field)
  elseif field.type == 'choice' or field.type == 'boolean' then
    local switch = { { title = tr('Yes'), value = true }, { title = tr('No'), value = false } }
    local options = vim.list_slice(field.type == 'choice' and field.options or switch)
    options[#options + 1] = not field.required and { title = tr('Leave it out') } or nil
    return select(prompt, options)
  end
  local typed = await(vim.ui.input, { prompt = prompt .. ': ', default = field.default and tostring(field.default) })
  return typed and { value = typed ~= '' and typed or nil }
end

--- Answers `askUser`.
function M.ask(form)
  local heading = tr('The MCP server %s asks:', form.server)
  panel.open()
  transcript.paragraph(heading, 'PillionWarning')
  transcript.code(form.url and form.message .. '\n' .. form.url or form.message, 'text')
  if form.problem then
    transcript.paragraph(form.problem, 'PillionError')
  end
  local agree = form.url and tr('Open the page') or form.fields[1] and tr('Answer') or tr('Agree')
  local options = { { title = agree, value = 'accept' }, { title = tr('Decline'), value = 'decline' } }
  local action = (select(('%s %s'):format(heading, form.message:gsub('%c', ' ')), options) or {}).value or 'cancel'
  local values = vim.empty_dict()
  for _, field in ipairs(action == 'accept' and form.fields or {}) do
    local answer = ask_field(field)
    if not answer then
      return { action = 'cancel' }
    end
    values[field.name] = answer.value
  end
  return { action = action, values = values }
end

return M
