-- Runs `pillion serve` as an LSP client. It starts with the first request, and so again after a crash.
local config = require('pillion.config')
local messages = require('pillion.messages')
local workspace = require('pillion.workspace')
local tr = messages.tr

local M = {}

---@alias pillion.Callback fun(failure?: { message: string, data?: table }, result?: table)

---@class pillion.Run
---@field client? vim.lsp.Client Set once it is initialised
---@field id? integer
---@field group? integer
---@field requests { method: string, params: table, callback: pillion.Callback }[] Unanswered, oldest first

---@type pillion.Run?
local current

--- The modules that these call need this one, so they are required late.
local handlers = {
  chatEvent = function(_, event)
    require('pillion.chat').hear(event)
  end,
  rulesChanged = function(_, rules)
    require('pillion.rules').changed(rules)
  end,
  approveToolCall = function(_, call)
    return require('pillion.approvals').ask(call)
  end,
  askUser = function(_, form)
    return require('pillion.forms').ask(form)
  end,
  getDiagnostics = function(_, params)
    return require('pillion.diagnostics').answer(params)
  end,
  ['$/progress'] = function(_, params)
    require('pillion.chat').show_progress(params.value)
  end,
  ['workspace/applyEdit'] = function(_, params)
    return workspace.apply_edit(params)
  end,
}

local function settle(run, request, failure, result)
  for place, waiting in ipairs(run.requests) do
    if waiting == request then
      table.remove(run.requests, place)
      return request.callback(failure, result)
    end
  end
end

local function send(run, request)
  run.client:request(request.method, request.params, function(failure, result)
    settle(run, request, failure, result)
  end)
end

local function finish(run, message)
  if current == run then
    current = nil
  end
  if run.group then
    vim.api.nvim_del_augroup_by_id(run.group)
    run.group = nil
  end
  while run.requests[1] do
    settle(run, run.requests[1], { message = message })
  end
end

local function command()
  local words = vim.list_extend(vim.deepcopy(config.options.command), { 'serve' })
  words[1] = vim.fs.normalize(words[1], { expand_env = false })
  return words
end

local function start(run)
  local options = config.options
  run.id = vim.lsp.start({
    name = 'pillion',
    cmd = function(dispatchers)
      return vim.lsp.rpc.start(command(), dispatchers, {
        -- Started in the workspace, a relative name or PATH entry could pick one of its programs.
        cwd = vim.uv.os_homedir(),
        env = vim.tbl_extend('force', options.env, { PILLION_HOME = options.home }),
      })
    end,
    workspace_folders = { workspace.folder() },
    handlers = handlers,
    before_init = function(params)
      params.locale = config.locale()
      params.capabilities.experimental = { pillion = { diagnostics = true } }
    end,
    on_init = function(client)
      run.client, run.group = client, workspace.follow(client)
      for _, request in ipairs(run.requests) do
        send(run, request)
      end
      require('pillion.rules').refresh()
    end,
    on_exit = vim.schedule_wrap(function()
      finish(run, tr('The sidecar stopped. Your next request restarts it.'))
    end),
  }, {
    attach = false,
    silent = true,
    reuse_client = function()
      return false
    end,
  })
  if not run.id then
    finish(
      run,
      tr(
        "Cannot start %s. Install Pillion, or give its absolute path: require('pillion').setup({ command = { … } })",
        options.command[1]
      )
    )
  end
end

--- The callback always comes, except for a cancelled request, whose reply Neovim keeps to itself.
---@param callback pillion.Callback
function M.request(method, params, callback)
  local request = { method = method, params = params, callback = callback }
  local run = current or { requests = {} }
  table.insert(run.requests, request)
  if not current then
    current = run
    start(run)
  elseif run.client then
    send(run, request)
  end
end

--- A request whose failure is shown to the user.
---@param on_result fun(result: table)
function M.call(method, params, on_result)
  M.request(method, params, function(failure, result)
    if failure then
      return messages.warn(failure.message)
    end
    on_result(result)
  end)
end

function M.stop()
  if current then
    local client = vim.lsp.get_client_by_id(current.id)
    finish(current, tr('The sidecar was restarted.'))
    if client then
      client:stop()
    end
  end
end

return M
