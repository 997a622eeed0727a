-- Tokens and cost in words.
local tr = require('pillion.messages').tr

local M = {}

local function percent(part, whole)
  return math.floor(100 * part / whole + 0.5)
end

local function counts(usage)
  local text = tr('%d tokens in, %d out', usage.inputTokens, usage.outputTokens)
  if usage.cachedTokens and usage.inputTokens > 0 then
    text = text .. tr(', %d%% cached', percent(usage.cachedTokens, usage.inputTokens))
  end
  return usage.cost and ('%s, $%.4f'):format(text, usage.cost) or text
end

--- How full it is, where that is known.
function M.window(usage)
  if usage.usedTokens and (usage.contextTokens or 0) > 0 then
    return tr('window %d%%', percent(usage.usedTokens, usage.contextTokens))
  end
end

---@param conversation? table Left out while it would only repeat the turn's figures
function M.describe(turn, conversation)
  local text = tr('Turn: %s', counts(turn))
  if conversation and counts(conversation) ~= counts(turn) then
    return text .. tr('\nConversation: %s', counts(conversation))
  end
  return text
end

return M
