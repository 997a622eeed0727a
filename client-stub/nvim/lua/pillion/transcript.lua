-- Writes a conversation into the chat buffer, as Markdown.
local panel = require('pillion.panel')
local tr = require('pillion.messages').tr

local M = {}

local RESULT_LENGTH, OUTPUT_LINES = 160, 200
local OUTPUT_MARK = '│ '
local namespace = vim.api.nvim_create_namespace('pillion.transcript')
local paragraphs = vim.api.nvim_create_namespace('pillion.paragraphs')
for name, link in pairs({ PillionNote = 'Comment', PillionWarning = 'WarningMsg', PillionError = 'ErrorMsg' }) do
  vim.api.nvim_set_hl(0, name, { link = link, default = true })
end

-- The type of the deltas that the last paragraph is made of, if more may follow.
local streaming
-- The row at which the latest output begins, and its last line while that has not ended.
local output_row, open_line
-- The running calls whose output is shown.
local has_output = {}
-- By the id of a paragraph's mark.
local is_reply = {}

local function change(edit)
  local buffer = panel.buffer('chat')
  vim.bo[buffer].modifiable = true
  edit(buffer)
  vim.bo[buffer].modifiable = false
end

local function end_of(buffer)
  local row = vim.api.nvim_buf_line_count(buffer) - 1
  return row, #vim.api.nvim_buf_get_lines(buffer, row, row + 1, true)[1]
end

--- A window follows the text only while its cursor is on the last line.
local function append(text, highlight)
  change(function(buffer)
    local row, column = end_of(buffer)
    local following = vim.tbl_filter(function(window)
      return vim.api.nvim_win_get_cursor(window)[1] > row
    end, vim.fn.win_findbuf(buffer))
    local lines = vim.split(text:gsub('\r', ''), '\n', { plain = true })
    vim.api.nvim_buf_set_text(buffer, row, column, row, column, lines)
    local last_row, last_column = end_of(buffer)
    if highlight then
      local span = { end_row = last_row, end_col = last_column, hl_group = highlight }
      vim.api.nvim_buf_set_extmark(buffer, namespace, row, column, span)
    end
    for _, window in ipairs(following) do
      vim.api.nvim_win_set_cursor(window, { last_row + 1, last_column })
    end
  end)
end

local function begin_paragraph(is_models_text)
  local buffer = panel.buffer('chat')
  local row, column = end_of(buffer)
  streaming = nil
  append(column > 0 and '\n\n' or row > 0 and '\n' or '')
  is_reply[vim.api.nvim_buf_set_extmark(buffer, paragraphs, end_of(buffer), 0, { right_gravity = false })] = is_models_text
end

function M.paragraph(text, highlight)
  begin_paragraph(false)
  append(text, highlight)
end

function M.clear()
  streaming = nil
  change(function(buffer)
    vim.api.nvim_buf_clear_namespace(buffer, -1, 0, -1)
    vim.api.nvim_buf_set_lines(buffer, 0, -1, true, {})
  end)
end

--- In a fence longer than any inside it.
function M.code(text, language)
  local fence = '```'
  while text:find(fence, 1, true) do
    fence = fence .. '`'
  end
  M.paragraph(('%s%s\n%s\n%s'):format(fence, language, text:gsub('\n$', ''), fence))
end

local function brief(text)
  local line = vim.fn.strcharpart(text:gsub('%z', ' '), 0, RESULT_LENGTH)
  return line:gsub('%s+', ' ') .. (#line < #text and '…' or '')
end

--- The lines at which paragraphs begin, by number, each with whether it is the model's text.
function M.paragraph_starts()
  local starts = {}
  for _, mark in ipairs(vim.api.nvim_buf_get_extmarks(panel.buffer('chat'), paragraphs, 0, -1, {})) do
    starts[mark[2] + 1] = is_reply[mark[1]]
  end
  return starts
end

---@param labels string[] Of the attachments
function M.question(text, labels)
  M.paragraph('## ' .. tr('You'))
  M.paragraph(text)
  if #labels > 0 then
    M.paragraph(tr('Attached: %s', table.concat(labels, ', ')), 'PillionNote')
  end
  M.paragraph('## Pillion')
end

--- A progress bar draws its line again after each carriage return.
local function last_drawn(line)
  return table.remove(vim.split(line, '\r', { plain = true, trimempty = true })) or ''
end

--- Only the last lines are kept, since a build can write megabytes.
local function output(event)
  if streaming ~= 'output' .. event.id then
    M.paragraph(OUTPUT_MARK)
    streaming, output_row, open_line = 'output' .. event.id, end_of(panel.buffer('chat')), ''
  end
  has_output[event.id] = true
  if open_line then
    change(function(buffer)
      local row, column = end_of(buffer)
      vim.api.nvim_buf_set_text(buffer, row, #OUTPUT_MARK, row, column, {})
    end)
  else
    append('\n' .. OUTPUT_MARK)
  end
  local lines = vim.split((open_line or '') .. event.text, '\n', { plain = true })
  local last = table.remove(lines)
  open_line = last ~= '' and last_drawn(last) .. (last:sub(-1) == '\r' and '\r' or '') or nil
  lines[#lines + 1] = open_line
  append(table.concat(vim.tbl_map(last_drawn, lines), '\n' .. OUTPUT_MARK))
  change(function(buffer)
    local surplus = end_of(buffer) - output_row - OUTPUT_LINES
    if surplus > 0 then
      vim.api.nvim_buf_set_lines(buffer, output_row, output_row + surplus + 1, true, { OUTPUT_MARK .. '…' })
    end
  end)
end

local function result(event)
  local exit_code = has_output[event.id] and type(event.data) == 'table' and event.data.exitCode
  local summary = type(exit_code) == 'number' and tr('exit code %d', exit_code) or brief(event.text)
  M.paragraph((event.isError and '✗ ' or '✓ ') .. summary, 'PillionNote')
  has_output[event.id or ''] = nil
end

--- One `chatEvent`.
function M.event(event)
  if event.type == 'text' or event.type == 'reasoning' then
    local is_thought = event.type == 'reasoning'
    if streaming ~= event.type then
      begin_paragraph(not is_thought)
      append(is_thought and '> ' or '')
      streaming = event.type
    end
    append(is_thought and event.text:gsub('\n', '\n> ') or event.text, is_thought and 'PillionNote' or nil)
  elseif event.type == 'toolCall' then
    M.paragraph(('→ %s %s'):format(event.name, brief(event.subject or vim.json.encode(event.arguments))), 'PillionNote')
  elseif event.type == 'toolResult' then
    result(event)
  elseif event.type == 'toolOutput' then
    output(event)
  elseif event.type == 'steered' then
    M.question(event.text, {})
  elseif event.type == 'warning' then
    M.paragraph('! ' .. event.message, 'PillionWarning')
  end
end

--- The sources that went with a reply, or with `whole` all that were considered, and why.
function M.receipt(entries, whole)
  local lines = {}
  for _, entry in ipairs(entries) do
    local name = entry.kind == 'personal' and tr('personal rules') or entry.name or entry.path or entry.kind
    if entry.kind == 'context' and entry.detail and not whole then
      name = tr('open file (%s)', entry.detail)
    end
    if whole then
      table.insert(lines, ('%s %s: %s'):format(entry.applied and '✓' or '-', name, entry.detail or entry.reason))
    elseif entry.applied then
      table.insert(lines, name)
    end
  end
  if whole then
    M.paragraph(table.concat(lines, '\n'), 'PillionNote')
  elseif #lines > 0 then
    M.paragraph(tr('Applied: %s', table.concat(lines, ', ')), 'PillionNote')
  end
end

--- The messages of `getConversation`.
function M.restore(messages)
  M.clear()
  for _, message in ipairs(messages) do
    if message.role == 'user' then
      M.question(message.text, vim.tbl_map(vim.fs.basename, vim.tbl_map(vim.uri_decode, message.files or {})))
    elseif message.role == 'tool' then
      M.event({ type = 'toolResult', text = message.text, isError = message.isError })
    else
      for _, field in ipairs({ 'reasoning', 'text' }) do
        if (message[field] or '') ~= '' then
          M.event({ type = field, text = message[field] })
        end
      end
      for _, call in ipairs(message.toolCalls or {}) do
        M.event(vim.tbl_extend('force', call, { type = 'toolCall' }))
      end
      M.receipt(not message.toolCalls and message.receipt or {})
    end
    if message.failure then
      M.paragraph('✗ ' .. message.failure, 'PillionError')
    end
  end
end

return M
