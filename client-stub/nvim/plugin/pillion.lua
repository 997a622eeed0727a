-- Defines :Pillion and its mappings. Nothing else is loaded, and no process starts, until one is used.
if vim.g.loaded_pillion then
  return
end
vim.g.loaded_pillion = true

vim.api.nvim_create_user_command('Pillion', function(invocation)
  require('pillion.commands').run(invocation)
end, {
  nargs = '*',
  range = true,
  desc = 'Chat, with your rules',
  complete = function(_, line, cursor)
    return require('pillion.commands').complete(line:sub(1, cursor))
  end,
})

vim.keymap.set('n', '<Plug>(PillionChat)', '<Cmd>Pillion<CR>')
vim.keymap.set('x', '<Plug>(PillionAsk)', ':Pillion ask<CR>', { silent = true })
vim.keymap.set('n', '<Plug>(PillionRules)', '<Cmd>Pillion rules<CR>')
vim.keymap.set('n', '<Plug>(PillionToggleRules)', '<Cmd>Pillion rules toggle<CR>')
