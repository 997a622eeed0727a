-- The editor's side of the workspace: its root, its buffers, and the edits that the user approves.
local M = {}

--- The repository around the working directory, unless that is the user's whole home folder.
---@return lsp.WorkspaceFolder
function M.folder()
  local cwd = vim.fn.getcwd(-1)
  local root = vim.fs.root(cwd, '.git')
  if not root or vim.uv.fs_realpath(root) == vim.uv.fs_realpath(vim.uv.os_homedir()) then
    root = cwd
  end
  return { uri = vim.uri_from_fname(root), name = root }
end

local function is_file(buffer)
  return vim.api.nvim_buf_is_loaded(buffer) and vim.bo[buffer].buftype == '' and vim.api.nvim_buf_get_name(buffer) ~= ''
end

--- Keeps the sidecar told of the root and of unsaved text, until the returned group is deleted.
---@param client vim.lsp.Client
---@return integer group
function M.follow(client)
  local function attach(buffer)
    if is_file(buffer) then
      vim.lsp.buf_attach_client(buffer, client.id)
    end
  end
  local function move()
    local folder = M.folder()
    if folder.uri ~= client.workspace_folders[1].uri then
      local event = { added = { folder }, removed = client.workspace_folders }
      client:notify('workspace/didChangeWorkspaceFolders', { event = event })
      client.workspace_folders = { folder }
    end
  end

  local group = vim.api.nvim_create_augroup('pillion.workspace.' .. client.id, {})
  vim.api.nvim_create_autocmd({ 'BufReadPost', 'BufNewFile', 'BufWritePost' }, {
    group = group,
    callback = function(event)
      attach(event.buf)
    end,
  })
  vim.api.nvim_create_autocmd('DirChanged', { group = group, callback = move })
  vim.iter(vim.api.nvim_list_bufs()):each(attach)
  move()
  return group
end

--- The edit can be undone. A file that had no unsaved changes is written, and the user's own are left to the user.
---@param params lsp.ApplyWorkspaceEditParams
function M.apply_edit(params)
  local applied, failure = pcall(function()
    for uri, edits in pairs(params.edit.changes) do
      local buffer = vim.uri_to_bufnr(uri)
      local had_changes = vim.bo[buffer].modified
      vim.lsp.util.apply_text_edits(edits, buffer, 'utf-16')
      if not had_changes then
        vim.api.nvim_buf_call(buffer, function()
          vim.cmd('silent update')
        end)
      end
    end
  end)
  return { applied = applied, failureReason = failure }
end

--- Loads again what a command or an undo has changed on disk. Unsaved text is left alone.
function M.reload()
  for _, buffer in ipairs(vim.api.nvim_list_bufs()) do
    if is_file(buffer) and not vim.bo[buffer].modified then
      if vim.uv.fs_stat(vim.api.nvim_buf_get_name(buffer)) then
        local autoread = vim.go.autoread
        vim.go.autoread = true
        pcall(vim.cmd, 'silent checktime ' .. buffer)
        vim.go.autoread = autoread
      elseif vim.api.nvim_buf_get_offset(buffer, vim.api.nvim_buf_line_count(buffer)) > 1 then
        -- The file has gone, and the sidecar must not take the buffer's text for it.
        for _, client in ipairs(vim.lsp.get_clients({ name = 'pillion', bufnr = buffer })) do
          vim.lsp.buf_detach_client(buffer, client.id)
        end
      end
    end
  end
end

-- Going from the transcript to the prompt makes Neovim's own previous window the wrong one.
local last_window
vim.api.nvim_create_autocmd('WinLeave', {
  group = vim.api.nvim_create_augroup('pillion.workspace', {}),
  callback = function()
    last_window = vim.bo.buftype == '' and vim.api.nvim_get_current_win() or last_window
  end,
})

--- The window in which the user is working, or was before going to the panel.
---@return integer?
function M.editing_window()
  local windows = vim.api.nvim_tabpage_list_wins(0)
  local likely = { vim.api.nvim_get_current_win(), vim.list_contains(windows, last_window) and last_window or nil }
  return vim.iter(vim.list_extend(likely, windows)):find(function(window)
    return vim.bo[vim.api.nvim_win_get_buf(window)].buftype == ''
  end)
end

local function position(buffer, row, byte)
  local line = vim.api.nvim_buf_get_lines(buffer, row - 1, row, true)[1]
  return { line = row - 1, character = vim.str_utfindex(line, 'utf-16', math.min(byte, #line), false) }
end

--- The open file's name and the cursor's place, for `activeFile`.
function M.active_file()
  local window = M.editing_window()
  local buffer = window and vim.api.nvim_win_get_buf(window)
  if buffer and is_file(buffer) then
    return { uri = vim.uri_from_bufnr(buffer), position = position(buffer, unpack(vim.api.nvim_win_get_cursor(window))) }
  end
end

--- To the character when the lines are those of a characterwise selection.
local function range_of(buffer, first, last)
  local from, to = vim.fn.getpos("'<"), vim.fn.getpos("'>")
  if vim.fn.visualmode() ~= 'v' or from[2] ~= first or to[2] ~= last then
    return { start = position(buffer, first, 0), ['end'] = position(buffer, last, math.huge) }
  end
  local region = vim.fn.getregionpos(from, to)
  return { start = position(buffer, first, from[3] - 1), ['end'] = position(buffer, last, region[#region][2][3]) }
end

--- The current buffer, or some of its lines, as an attachment and a label for it.
---@param first? integer
---@param last? integer
function M.attachment(first, last)
  local buffer = vim.api.nvim_get_current_buf()
  local name = vim.api.nvim_buf_get_name(buffer)
  local file = {
    uri = name ~= '' and vim.uri_from_bufnr(buffer) or 'untitled:buffer-' .. buffer,
    text = table.concat(vim.api.nvim_buf_get_lines(buffer, 0, -1, true), '\n') .. '\n',
    range = first and range_of(buffer, first, last),
  }
  local label = name ~= '' and vim.fn.fnamemodify(name, ':t') or file.uri
  return { file = file, label = first and ('%s:%d-%d'):format(label, first, last) or label }
end

return M
