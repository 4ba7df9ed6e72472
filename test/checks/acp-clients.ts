// Runs `pith --mode acp` under other people's clients: the Python SDK, acpx, and the runner that Harbor puts into a
// task's container. acpx needs Node 22.
//
//   npm install --prefix FOLDER acpx
//   python3 -m venv FOLDER/py && FOLDER/py/bin/pip install agent-client-protocol
//   python3 -m venv FOLDER/py-harbor && FOLDER/py-harbor/bin/pip install "agent-client-protocol<1"
//   FOLDER/py/bin/pip install --no-deps --ignore-requires-python --target FOLDER/harbor harbor
//   bun test/checks/acp-clients.ts FOLDER

import { chmodSync, existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { binary, workspace } from "../support/pith.ts";
import { cleanUp, scratch } from "../support/scratch.ts";

const PYTHON = `
import asyncio, os, sys
from acp import PROTOCOL_VERSION, spawn_agent_process
from acp.schema import AllowedOutcome, RequestPermissionResponse, TextContentBlock

class Editor:
    async def session_update(self, session_id, update, **rest):
        print(update)

    async def request_permission(self, options, **rest):
        return RequestPermissionResponse(outcome=AllowedOutcome(outcome="selected", option_id=options[0].option_id))

async def main():
    here = {"cwd": os.getcwd(), "mcp_servers": []}
    async with spawn_agent_process(Editor(), sys.argv[1], env=dict(os.environ)) as (agent, _):
        await agent.initialize(protocol_version=PROTOCOL_VERSION)
        id = (await agent.new_session(**here)).session_id
        await agent.set_config_option(session_id=id, config_id="model", value="mock/m")
        assert (await agent.prompt(session_id=id, prompt=[TextContentBlock(type="text", text="go")])).stop_reason == "end_turn"
        await agent.close_session(session_id=id)
        assert (await agent.list_sessions(cwd=os.getcwd())).sessions[0].session_id == id
        await agent.load_session(session_id=id, **here)

asyncio.run(main())
`;
const CALLS = [
  { name: "write", args: { path: "written", content: "a\n" } },
  { name: "bash", args: { command: "touch approved" } },
];

/** A client passes if the command that needs approval ran, and its output shows the model's last words. */
async function passes(commandFor) {
  const space = workspace({
    script: ({ messages }) => (messages.at(-1).role === "tool" ? "Finished." : { thinking: "Hm.", calls: CALLS }),
    config: { "settings.json": { permissions: { ask: ["bash(*)"] } } },
  });
  const launcher = join(scratch({ pith: `#!/bin/sh\nexec "${binary()}" --mode acp\n` }), "pith");
  chmodSync(launcher, 0o755);
  const env = { ...space.env, ACP_RUNNER_REQUESTED_MODEL: "mock/m" };
  const client = Bun.spawn(["sh", "-ec", commandFor(launcher)], { cwd: space.cwd, env, stderr: "pipe" });
  const [stdout, stderr, code] = await Promise.all([client.stdout.text(), client.stderr.text(), client.exited]);
  const hasPassed = code === 0 && stdout.includes("Finished.") && existsSync(join(space.cwd, "approved"));
  if (!hasPassed || /error/i.test(stderr)) console.error(stdout, stderr);
  return hasPassed;
}

async function checkAll(folder) {
  const files = scratch({ "client.py": PYTHON });
  const acpx = (agent) => `${folder}/node_modules/.bin/acpx --approve-all --ttl 1 --agent ${agent}`;
  const harbor = `${folder}/py-harbor/bin/python -P ${folder}/harbor/harbor/agents/installed/acp_runner.py`;
  const clients = {
    "Python SDK": (agent) => `${folder}/py/bin/python ${files}/client.py ${agent}`,
    "acpx, once": (agent) => `${acpx(agent)} exec go`,
    "acpx, a session": (agent) =>
      ["sessions new", "prompt go", "set model mock/m", "prompt again", "sessions close"]
        .map((args) => `${acpx(agent)} ${args}`)
        .join("\n"),
    Harbor: (agent) =>
      `${harbor} --instruction go --logs-dir ${files} --launcher ${agent}; cat ${files}/acp-events.jsonl`,
  };
  const outcomes = {};
  for (const [name, commandFor] of Object.entries(clients)) outcomes[name] = await passes(commandFor);
  console.table(outcomes);
  return Object.values(outcomes).every(Boolean);
}

const [folder] = process.argv.slice(2);
if (!folder) console.error("Usage: bun test/checks/acp-clients.ts FOLDER");
process.exit(!folder ? 2 : (await checkAll(resolve(folder)).finally(cleanUp)) ? 0 : 1);
