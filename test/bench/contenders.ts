// How each agent is configured and started. All keep their default settings, apart from the model and from
// what would reach for the internet.
//
// An agent may have several forms, and its best one counts on each row. `print`, `interactive` and `acp` are commands.

import { PROTOCOLS } from "./protocols.ts";
import { resumeInGoose, resumeInJcode } from "./sessions.ts";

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

/** The tools and the session format that pith and Pi share. */
const PI_STYLE = {
  shellCall: (command) => ({ name: "bash", args: { command } }),
  writeCall: (path, content) => ({ name: "write", args: { path, content } }),
  imageCall: (path) => ({ name: "read", args: { path } }),
  resume: (_player, path) => ["--session", path],
};

export function pith(executable) {
  return {
    agent: "pith",
    form: "compiled",
    executable,
    print: [executable, "--model", "mock/m", "-p"],
    interactive: [executable, "--model", "mock/m"],
    acp: [executable, "--model", "mock/m", "--mode", "acp"],
    homeFiles: (server) => ({ ".pith/models.json": modelsJson(server) }),
    ...PI_STYLE,
  };
}

function piForms(runtime, launch) {
  const command = [...launch, "--model", "mock/m"];
  const common = {
    agent: "pi",
    env: { PI_OFFLINE: "1" },
    homeFiles: (server) => ({ ".pi/agent/models.json": modelsJson(server) }),
    ...PI_STYLE,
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

function jcode(executable) {
  const config = (server) => `
[providers.mock]
type = "openai-compatible"
base_url = "${server.baseUrl("openai-completions")}"
api_key_env = "MOCK_KEY"
default_model = "m"

[[providers.mock.models]]
id = "m"
context_window = ${WINDOW}
input = ["text", "image"]
`;
  const command = [executable, "--no-update", "--provider-profile", "mock"];
  return {
    agent: "jcode",
    form: "native",
    print: [...command, "run", "--quiet"],
    interactive: command,
    acp: [...command, "acp"],
    env: { MOCK_KEY: KEY, JCODE_NO_TELEMETRY: "1", JCODE_DISABLE_PRICING_REFRESH: "1" },
    homeFiles: (server) => ({ ".jcode/config.toml": config(server) }),
    shellCall: (command) => ({ name: "bash", args: { command, intent: "Print a line" } }),
    writeCall: (file_path, content) => ({ name: "write", args: { file_path, content, intent: "Write the file" } }),
    imageCall: (file_path) => ({ name: "read", args: { file_path, intent: "Look at it" } }),
    resume: resumeInJcode,
  };
}

function goose(executable) {
  const config = (server) => `
GOOSE_PROVIDER: openai
# goose sends images only to a model that it knows by name.
GOOSE_MODEL: gpt-4o
GOOSE_CONTEXT_LIMIT: ${WINDOW}
GOOSE_MODE: auto
GOOSE_TELEMETRY_ENABLED: false
OPENAI_HOST: ${server.baseUrl("openai-completions").replace(/\/v1$/, "")}
`;
  return {
    agent: "goose",
    form: "native",
    executable,
    print: [executable, "run", "-q"],
    promptFlag: "-t",
    interactive: [executable, "session"],
    historyFlag: "--history",
    acp: [executable, "acp"],
    env: { OPENAI_API_KEY: KEY, GOOSE_DISABLE_KEYRING: "1", GOOSE_TELEMETRY_OFF: "1" },
    homeFiles: (server) => ({ ".config/goose/config.yaml": config(server) }),
    shellCall: (command) => ({ name: "shell", args: { command } }),
    writeCall: PI_STYLE.writeCall,
    imageCall: (source) => ({ name: "read_image", args: { source } }),
    resume: resumeInGoose,
  };
}

export function peers(paths) {
  return [
    ...piForms("Node", [paths.node, paths.pi]),
    ...piForms("compiled", [paths.compiledPi]),
    codex(paths.codex),
    opencode(paths.opencode),
    jcode(paths.jcode),
    goose(paths.goose),
  ];
}
