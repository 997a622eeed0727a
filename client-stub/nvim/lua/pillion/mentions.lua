-- `@` in the prompt: completes the workspace's files and folders, and attaches those that a message names.
local sidecar = require('pillion.sidecar')
local workspace = require('pillion.workspace')

local M = {}

local MOST_OFFERED, LONGEST_PATH = 30, 300
-- Not inside a word, as in a mail address.
local AT = '%f[%w_@]@'

---@return integer? column, string? query
local function at_cursor()
  local before = vim.api.nvim_get_current_line():sub(1, vim.api.nvim_win_get_cursor(0)[2])
  return before:match('.*' .. AT .. '()([^%s@]*)$')
end

--- Called as the text changes in Insert mode.
function M.complete()
  local column, query = at_cursor()
  -- Moving through the menu changes the text too, and so does taking an item.
  if not column or vim.fn.complete_info({ 'selected' }).selected >= 0 or vim.v.completed_item.word == query then
    return
  end
  local buffer = vim.api.nvim_get_current_buf()
  sidecar.request('findFiles', { query = query, limit = MOST_OFFERED }, function(_, found)
    local is_typing = vim.api.nvim_get_current_buf() == buffer and vim.fn.mode() == 'i'
    if found and is_typing and vim.deep_equal({ at_cursor() }, { column, query }) then
      local items = vim.tbl_map(function(file)
        return { word = file.path, equal = 1 }
      end, found.files)
      local shown = vim.fn.pumvisible() == 1 and vim.fn.complete_info({ 'items' }).items or {}
      local is_same = #shown == #items and vim.iter(ipairs(items)):all(function(place, item)
        return shown[place].word == item.word
      end)
      -- Showing the menu counts as a change of the text.
      if not is_same then
        vim.fn.complete(column, items)
      end
    end
  end)
end

--- The longest start of the text that names something in the workspace, since paths have spaces and Chinese has none.
local function named_path(root, text)
  for length = #text, 1, -1 do
    local name, rest = text:sub(1, length), text:sub(length + 1)
    if not rest:find('^%.?[%w_/-]') and not rest:find('^[\128-\191]') and name:find('[^./%s]') then
      local path = vim.fs.normalize(vim.fs.joinpath(root, name), { expand_env = false })
      if vim.fs.relpath(root, path) and vim.uv.fs_stat(path) then
        return path, name
      end
    end
  end
end

function M.attachments(text)
  local root, found, seen = workspace.folder().name, {}, {}
  for start in text:gmatch(AT .. '()') do
    local path, name = named_path(root, text:sub(start, start + LONGEST_PATH):match('^[^%c]*'))
    if path and not seen[path] then
      seen[path] = true
      table.insert(found, { file = { uri = vim.uri_from_fname(path) }, label = name, is_mention = true })
    end
  end
  return found
end

return M
