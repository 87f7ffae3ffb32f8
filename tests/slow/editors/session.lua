-- Follow the editor page in Neovim, and write down what it shows.
local seen = {}

local function wait_for(count)
  assert(vim.wait(60000, function() return #vim.diagnostic.get(0) == count end), vim.inspect(vim.diagnostic.get(0)))
  return vim.diagnostic.get(0)
end

local function ask(method, extra)
  local params = vim.tbl_extend("force", vim.lsp.util.make_position_params(0, "utf-16"), extra or {})
  local _, answer = next(vim.lsp.buf_request_sync(0, "textDocument/" .. method, params, 60000))
  return answer.result
end

local function session()
  vim.cmd("edit pack.pdl")
  vim.cmd([[%s/MOVE LINEAR TO feeder/WRITE ('è🙂'); MOVE LINEAR TO feedr]])
  local mistake = wait_for(1)[1]
  seen.underlined = vim.fn.getline(mistake.lnum + 1):sub(mistake.col + 1, mistake.end_col)
  seen.is_error = mistake.severity == vim.diagnostic.severity.ERROR

  vim.api.nvim_win_set_cursor(0, { mistake.lnum + 1, mistake.col })
  local range = vim.lsp.util.make_range_params(0, "utf-16").range
  vim.lsp.util.apply_workspace_edit(ask("codeAction", { range = range, context = { diagnostics = {} } })[1].edit, "utf-16")
  wait_for(0)

  seen.hover = ask("hover").contents.value
  seen.defined = vim.fn.getline(ask("definition").range.start.line + 1)
  vim.api.nvim_win_set_cursor(0, { mistake.lnum + 1, mistake.col + 3 })
  seen.completed = vim.lsp.util.text_document_completion_list_to_complete_items(ask("completion"), "fee")[1].word

  vim.lsp.util.apply_workspace_edit(ask("rename", { newName = "chute" }), "utf-16")
  vim.cmd("%s/^  OPEN HAND/open   hand")
  vim.lsp.util.apply_text_edits(ask("formatting", { options = { tabSize = 8, insertSpaces = true } }), vim.fn.bufnr(), "utf-16")
  vim.cmd([[%s/MOVE LINEAR TO point/MOVE LINEAR TO POS(9000, 0, 0, 0, 180, 0)]])
  seen.warning = wait_for(1)[1].message
  vim.cmd([[%s/TO POS(9000.*/TO point]])
  wait_for(0)
  vim.cmd("wall")
end

local ok, failure = xpcall(session, debug.traceback)
seen.failure = not ok and failure or nil
vim.fn.writefile({ vim.fn.json_encode(seen) }, "seen.json")
vim.cmd("qall!")
