// How each agent is configured and started. All keep their default settings, apart from the model and from
// what would reach for the internet.
//
// An agent may have several forms, and its best one counts on each row. `print`, `interactive` and `acp` are commands.

import { PROTOCOLS } from "./protocols.ts";

/** Large enough that no row compacts unless it asks to. */
const WINDOW = 4_000_000;
const KEY = "made-up-key";

/** `mock/m` speaks Chat Completions; `API/m` speaks each protocol. */
function modelsJson(server) {
  const models = [{ id: "m", contextWindow: WINDOW, maxTokens: 100_000, input: ["text", "image"] }];
  const provider = (api) => ({ baseUrl: server.baseUrl(api), api, apiKey: KEY, models });
  const byProtocol = Object.keys(PROTOCOLS).map((api) => [api, provider(api)]);
  return { providers: { mock: provider("openai-completions"), ...Object.fromEntries(byProtocol) } };
}

export function pith(executable) {
  return {
    agent: "pith",
    form: "compiled",
    executable,
    print: [executable, "--model", "mock/m", "-p"],
    interactive: [executable, "--model", "mock/m"],
    acp: [executable, "--model", "mock/m", "--mode", "acp"],
    homeFiles: (server) => ({ ".pith/models.json": modelsJson(server) }),
    shellCall: (command) => ({ name: "bash", args: { command } }),
  };
}

function piForms(runtime, launch) {
  const command = [...launch, "--model", "mock/m"];
  const common = {
    agent: "pi",
    env: { PI_OFFLINE: "1" },
    homeFiles: (server) => ({ ".pi/agent/models.json": modelsJson(server) }),
    shellCall: (command) => ({ name: "bash", args: { command } }),
  };
  return [
    { ...common, form: runtime, print: [...command, "-p"], interactive: command },
    { ...common, form: `${runtime}, regular`, interactive: [...command, "--tui-mode", "regular"] },
  ];
}

function codex(executable) {
  const config = (server, project) => `
model = "m"
model_provider = "mock"
model_context_window = ${WINDOW}
# Without a network, Codex would wait five seconds for these before it exits.
analytics.enabled = false
features.plugins = false
check_for_update_on_startup = false

[model_providers.mock]
name = "mock"
base_url = "${server.baseUrl("openai-responses")}"
env_key = "MOCK_KEY"

[projects."${project}"]
trust_level = "trusted"
`;
  return {
    agent: "codex",
    form: "native",
    print: [executable, "exec"],
    interactive: [executable, "--no-daemon"],
    env: { MOCK_KEY: KEY },
    homeFiles: (server, project) => ({ ".codex/config.toml": config(server, project) }),
    shellCall: (cmd) => ({ name: "exec_command", args: { cmd } }),
  };
}

function opencode(executable) {
  const provider = (server) => ({
    npm: "@ai-sdk/openai-compatible",
    options: { baseURL: server.baseUrl("openai-completions"), apiKey: KEY },
    models: { m: { limit: { context: WINDOW, output: 100_000 } } },
  });
  return {
    agent: "opencode",
    form: "native",
    print: [executable, "run"],
    interactive: [executable],
    acp: [executable, "acp"],
    env: { OPENCODE_DISABLE_MODELS_FETCH: "1", OPENCODE_DISABLE_AUTOUPDATE: "1" },
    homeFiles: (server) => ({
      ".config/opencode/opencode.json": { model: "mock/m", provider: { mock: provider(server) } },
    }),
    shellCall: (command) => ({ name: "bash", args: { command, description: "Prints a line" } }),
  };
}

export function peers(paths) {
  return [
    ...piForms("Node", [paths.node, paths.pi]),
    ...piForms("compiled", [paths.compiledPi]),
    codex(paths.codex),
    opencode(paths.opencode),
  ];
}
