// Activate the extension with stand-ins for VS Code and its client library, and print what it does.
const fs = require("fs");

const [file, command] = process.argv.slice(2);
const done = [];
const commands = {};
const standIns = {
  vscode: {
    workspace: { getConfiguration: () => ({ get: () => command }), onDidChangeConfiguration() {} },
    commands: { registerCommand: (name, action) => (commands[name] = action) },
    window: { showErrorMessage: async (message) => void done.push(message) },
  },
  "vscode-languageclient/node": {
    LanguageClient: class {
      constructor(id, name, server) {
        this.server = server;
      }
      async start() {
        const { command, args, options } = this.server;
        require("child_process").execFileSync(command, [...args, "--help"], options);
        this.running = done.push(`started ${args} in ${options.cwd}`);
      }
      isRunning = () => this.running;
      stop = async () => done.push("stopped");
    },
  },
};

const extension = {};
new Function("require", "module", fs.readFileSync(file, "utf8"))((name) => standIns[name], extension);
extension.exports
  .activate({ subscriptions: [], extensionPath: "/" })
  .then(() => commands["pdlang.restart"]())
  .then(() => console.log(JSON.stringify(done)));
