// Starts `pdlang lsp`, which does all the work.
const vscode = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

const documentSelector = ["file", "untitled"].flatMap((scheme) =>
  ["pdl2", "pdl2-points"].map((language) => ({ scheme, language })),
);
let client;

async function start(context) {
  const command = vscode.workspace.getConfiguration("pdlang").get("path");
  // Not in the open folder: Windows would look there first for the command.
  const server = { command, args: ["lsp"], options: { cwd: context.extensionPath } };
  // A rename makes VS Code open and save closed files, without looking at their encoding.
  const initializationOptions = { opensAsUtf8: true };
  client = new LanguageClient("pdlang", "pdlang", server, { documentSelector, initializationOptions });
  try {
    await client.start();
  } catch {
    const message = `Cannot start "${command} lsp". Install pdlang, or give its full path in the setting pdlang.path.`;
    vscode.window.showErrorMessage(message, "Open the setting").then((choice) => {
      if (choice) vscode.commands.executeCommand("workbench.action.openSettings", "pdlang.path");
    });
  }
}

async function deactivate() {
  if (client?.isRunning()) await client.stop();
}

function activate(context) {
  let started = start(context);
  const restart = () => (started = started.then(deactivate).then(() => start(context)));
  context.subscriptions.push(
    vscode.commands.registerCommand("pdlang.restart", restart),
    vscode.workspace.onDidChangeConfiguration((change) => change.affectsConfiguration("pdlang.path") && restart()),
  );
  return started;
}

module.exports = { activate, deactivate };
