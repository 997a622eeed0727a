-- The chat's two buffers and their windows: the transcript, and below it the prompt.
local config = require('pillion.config')
local drafts = require('pillion.drafts')
local messages = require('pillion.messages')

local M = {}

local PROMPT_HEIGHT = 5
local KEYS = { ['<C-c>'] = 'stop', gy = 'allow', gc = 'conversation', ga = 'always', gn = 'deny', q = 'close' }

local buffers, bars = {}, { chat = 'Pillion', prompt = '' }

-- The text of a prompt buffer that was deleted.
local unloaded_draft

local function text_of(buffer)
  return vim.trim(table.concat(vim.api.nvim_buf_get_lines(buffer, 0, -1, true), '\n'))
end

--- The modules that these keys call need this one, so they are required late.
local function set_up_prompt(buffer)
  vim.api.nvim_buf_set_lines(buffer, 0, -1, true, vim.split(unloaded_draft or drafts.take(), '\n'))
  vim.keymap.set('n', '<CR>', '<Cmd>Pillion send<CR>', { buffer = buffer })
  vim.keymap.set('i', '<C-s>', '<Esc><Cmd>Pillion send<CR>', { buffer = buffer })
  for key, step in pairs({ ['<Up>'] = 1, ['<Down>'] = -1 }) do
    vim.keymap.set({ 'n', 'i' }, key, function()
      local is_at_edge = vim.fn.line('.') == (step == 1 and 1 or vim.fn.line('$')) and vim.fn.pumvisible() == 0
      return is_at_edge and ("<Cmd>lua require('pillion.recall').move(%d)<CR>"):format(step) or key
    end, { buffer = buffer, expr = true })
  end
  vim.bo[buffer].completeopt = 'menuone,noselect'
  vim.api.nvim_create_autocmd({ 'TextChangedI', 'TextChangedP' }, {
    buffer = buffer,
    callback = function()
      require('pillion.mentions').complete()
    end,
  })
  vim.api.nvim_create_autocmd('BufUnload', {
    buffer = buffer,
    callback = function()
      unloaded_draft = text_of(buffer)
    end,
  })
end

local function create(name)
  local buffer = vim.api.nvim_create_buf(false, true)
  vim.api.nvim_buf_set_name(buffer, 'pillion://' .. name)
  -- The model's text must not set options.
  vim.bo[buffer].modeline = false
  vim.bo[buffer].filetype = 'markdown'
  for key, action in pairs(KEYS) do
    vim.keymap.set('n', key, ('<Cmd>Pillion %s<CR>'):format(action), { buffer = buffer, nowait = true })
  end
  if name == 'prompt' then
    set_up_prompt(buffer)
  else
    vim.keymap.set('n', 'gp', '<Cmd>Pillion insert<CR>', { buffer = buffer })
    vim.bo[buffer].undolevels, vim.bo[buffer].modifiable = -1, false
  end
  return buffer
end

--- Made again if the user has deleted it.
---@param name 'chat'|'prompt'
function M.buffer(name)
  local buffer = buffers[name]
  if not (buffer and vim.api.nvim_buf_is_loaded(buffer)) then
    if buffer and vim.api.nvim_buf_is_valid(buffer) then
      vim.api.nvim_buf_delete(buffer, { force = true })
    end
    buffers[name] = create(name)
  end
  return buffers[name]
end

local function window_of(name)
  local window = vim.fn.bufwinid(M.buffer(name))
  return window ~= -1 and window or nil
end

function M.set_bar(name, text)
  bars[name] = text
  for _, window in ipairs(vim.fn.win_findbuf(M.buffer(name))) do
    vim.wo[window][0].winbar = ' ' .. messages.for_bar(text)
  end
end

local function show(name, place)
  local window = vim.api.nvim_open_win(M.buffer(name), false, place)
  local options = vim.wo[window][0]
  options.number, options.relativenumber, options.signcolumn, options.spell = false, false, 'no', false
  options.wrap, options.linebreak, options.foldenable, options.conceallevel = true, true, false, 0
  options.winfixwidth, options.winfixheight = true, name == 'prompt'
  vim.api.nvim_win_set_cursor(window, { vim.api.nvim_buf_line_count(M.buffer(name)), 0 })
  M.set_bar(name, bars[name])
  return window
end

--- Leaves the cursor where it is, and returns the prompt's window.
function M.open()
  local width = math.min(config.options.width, math.floor(vim.o.columns / 2))
  local chat = window_of('chat') or show('chat', { split = 'right', win = -1, width = width })
  return window_of('prompt') or show('prompt', { split = 'below', win = chat, height = PROMPT_HEIGHT })
end

function M.is_open()
  return window_of('prompt') ~= nil
end

function M.close()
  for _, name in ipairs({ 'prompt', 'chat' }) do
    if window_of(name) and #vim.api.nvim_tabpage_list_wins(0) > 1 then
      vim.api.nvim_win_close(window_of(name), false)
    end
  end
end

function M.has_focus()
  return vim.tbl_contains(buffers, vim.api.nvim_get_current_buf())
end

function M.draft()
  return text_of(M.buffer('prompt'))
end

--- As `draft`, but makes no buffer, for when Neovim is ending.
function M.last_draft()
  return buffers.prompt and vim.api.nvim_buf_is_loaded(buffers.prompt) and text_of(buffers.prompt) or unloaded_draft or ''
end

function M.set_draft(text)
  vim.api.nvim_buf_set_lines(M.buffer('prompt'), 0, -1, true, vim.split(text, '\n', { plain = true }))
end

return M
