// Gives jcode and goose the session that the fixtures hold in Pi's form, stored as each would have stored it itself.
// Both can import Pi's files, but jcode's import drops the tools' results, and neither keeps a compaction.
// Each function returns the arguments that resume the session.

import { Database } from "bun:sqlite";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { writeFiles } from "../support/scratch.ts";

/** `hidden` is how many of the messages the last compaction's `summary` stands for. */
function readSession(path) {
  const entries = Bun.JSONL.parse(readFileSync(path, "utf8"));
  const said = entries.filter((entry) => entry.type === "message" && entry.message.role !== "system");
  const compaction = entries.findLast((entry) => entry.type === "compaction");
  const hidden = compaction ? said.findIndex((entry) => entry.id === compaction.firstKeptEntryId) : 0;
  const { timestamp } = entries[0];
  return { messages: said.map((entry) => entry.message), summary: compaction?.summary, hidden, timestamp };
}

function jcodeBlock({ role, content: [block], toolCallId }) {
  if (role === "toolResult") return { type: "tool_result", tool_use_id: toolCallId, content: block.text };
  if (block.type === "toolCall") return { type: "tool_use", id: block.id, name: block.name, input: block.arguments };
  return block;
}

export function resumeInJcode(player, path) {
  const { messages, summary, hidden, timestamp } = readSession(path);
  const id = `session_bench_${messages.length}`;
  const session = {
    id,
    parent_id: null,
    title: "Earlier work",
    created_at: timestamp,
    updated_at: timestamp,
    messages: messages.map((message, index) => ({
      id: `msg_${index}`,
      role: message.role === "assistant" ? "assistant" : "user",
      content: [jcodeBlock(message)],
      timestamp,
    })),
    compaction: summary && {
      summary_text: summary,
      covers_up_to_turn: hidden,
      original_turn_count: hidden,
      compacted_count: hidden,
    },
    provider_key: "mock",
    model: "m",
    working_dir: player.project,
    status: "Closed",
  };
  writeFiles(player.home, { [`.jcode/sessions/${id}.json`]: JSON.stringify(session) });
  return ["--resume", id];
}

export async function resumeInGoose(player, path) {
  const { messages, summary, hidden } = readSession(path);
  const { stdout } = await player.run([player.contender.executable, "session", "import", path]);
  const [id] = stdout.match(/^\d+_\d+/m);
  if (summary) {
    // goose compacts by hiding messages from the model. Its summary is a message that only the model sees.
    using database = new Database(join(player.home, ".local/share/goose/sessions/sessions.db"));
    const rows = database.query("SELECT id FROM messages WHERE session_id = ? ORDER BY id").values(id);
    const [lastHidden] = rows[rows.length - messages.length + hidden - 1];
    const hide = "UPDATE messages SET metadata_json = ? WHERE session_id = ? AND id < ?";
    database.run(hide, [JSON.stringify({ userVisible: true, agentVisible: false }), id, lastHidden]);
    database.run("UPDATE messages SET role = 'user', content_json = ?, metadata_json = ? WHERE id = ?", [
      JSON.stringify([{ type: "text", text: summary }]),
      JSON.stringify({ userVisible: false, agentVisible: true }),
      lastHidden,
    ]);
    // The import adds up the usage of every message, and goose would compact again.
    database.run("UPDATE sessions SET total_tokens = 1100, input_tokens = 1000, output_tokens = 100 WHERE id = ?", [
      id,
    ]);
  }
  return ["--resume", "--session-id", id];
}
