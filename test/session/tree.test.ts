import { describe, expect, test } from "bun:test";
import fc from "fast-check";
import { PINS } from "../../src/core/session/entries.ts";
import { MemoryStore, newHeader, Session } from "../../src/index.ts";
import { copyBranch } from "../../src/modules/history/moves.ts";
import { treeRows } from "../../src/modules/history/tree.ts";
import { labelsOf, statsIn } from "../../src/shared/session-stats.ts";
import { contextOf, newPath, open, reopen, reply, result, say, sessionOver, toolCall, user } from "./harness.ts";

const PREFIX = {
  sections: { role: "Be brief.", project: "Use tabs." },
  tools: [{ name: "read", description: "", parameters: {} }],
};
const compact = (session, summary, retainedTail = []) =>
  session.append({ type: "compaction", summary, tokensBefore: 1, retainedTail });

function memory() {
  const store = new MemoryStore(newHeader("/project"));
  return { session: sessionOver(store), restart: () => sessionOver(store) };
}

function file() {
  return { session: open(newPath()), restart: reopen };
}

describe.each([
  ["memory", memory],
  ["a file", file],
])("a session in %s", (_name, create) => {
  test("a move leaves the old branch out of the context, keeps it stored, and survives a restart", () => {
    const { session, restart } = create();
    const [root, old] = say(session, "root", "old");
    session.moveTo(root);
    const resumed = restart(session);
    expect(resumed.leafId).toBe(root);
    const [fresh] = say(resumed, "new");
    expect(contextOf(resumed)).toEqual(["root", "new"]);
    expect([resumed.entry(old).parentId, resumed.entry(fresh).parentId]).toEqual([root, root]);
    expect(() => resumed.moveTo("nowhere")).toThrow("no entry nowhere");
  });

  test("a checkpoint keeps the model, thinking level, name, prefix, pins and totals", () => {
    const { session, restart } = create();
    session.setPrefix(PREFIX);
    session.append({ type: "session_info", name: "Parser" });
    session.append({ type: "thinking_level_change", thinkingLevel: "high" });
    session.append({ type: "custom", customType: PINS, data: ["No new packages"] });
    session.appendMessage(reply("first"));
    session.append({ type: "model_change", provider: "other", modelId: "big" });
    compact(session, "summary", [user("kept")]);
    const resumed = restart(session);
    expect(resumed.recent).toHaveLength(1);
    expect(resumed.buildContext()).toMatchObject({
      model: { provider: "other", modelId: "big" },
      thinkingLevel: "high",
    });
    expect([statsIn(resumed).name, resumed.prefix, resumed.pins]).toEqual(["Parser", PREFIX, ["No new packages"]]);
    expect(statsIn(resumed).totals).toMatchObject({ assistantMessages: 1, input: 10, cost: 0.5 });
    expect(contextOf(resumed)).toEqual(["summary", "kept"]);
  });

  test("the prefix follows the active branch, in its order", () => {
    const { session, restart } = create();
    session.setPrefix(PREFIX);
    const [first] = say(session, "one");
    const changed = { sections: { skills: "None.", role: "Be brief." }, tools: [] };
    session.setPrefix(changed);
    const resumed = restart(session);
    expect(JSON.stringify(resumed.prefix)).toBe(JSON.stringify(changed));
    resumed.moveTo(first);
    expect(resumed.prefix).toEqual(PREFIX);
  });

  test("any run of appends, moves, compactions and restarts agrees with a plain model of the tree", () => {
    const step = fc.tuple(fc.constantFrom("say", "say", "reply", "move", "compact", "restart", "list"), fc.nat());
    const property = fc.property(fc.array(step, { maxLength: 40 }), (steps) => {
      let { session, restart } = create();
      const contexts = new Map([[null, []]]);
      let [leaf] = say(session, "start");
      contexts.set(leaf, ["start"]);
      let replies = 0;
      const grow = (id, context) => {
        contexts.set(id, context);
        leaf = id;
      };
      for (const [index, [kind, pick]] of steps.entries()) {
        const [text, context] = [`t${index}`, contexts.get(leaf)];
        if (kind === "say") grow(session.appendMessage(user(text)), [...context, text]);
        if (kind === "reply" && ++replies) grow(session.appendMessage(reply(text)), [...context, text]);
        if (kind === "compact") grow(compact(session, text, [user("tail")]), [text, "tail"]);
        if (kind === "move") leaf = [...contexts.keys()][pick % contexts.size];
        if (kind === "move") session.moveTo(leaf);
        if (kind === "restart") session = restart(session);
        if (kind === "list") expect(treeRows(session).rows).toHaveLength(contexts.size - 1);
        expect([session.leafId, contextOf(session), statsIn(session).totals.cost]).toEqual([
          leaf,
          contexts.get(leaf),
          replies / 2,
        ]);
      }
    });
    fc.assert(property, { seed: 4, numRuns: 100 });
  });
});

test("resuming reads nothing from before the checkpoint", () => {
  const store = new MemoryStore(newHeader("/project"));
  const session = sessionOver(store);
  say(session, ...Array(1000).fill("old"));
  compact(session, "summary");
  let read = 0;
  const all = store.newestFirst();
  store.newestFirst = () => all.values().filter(() => ++read);
  const resumed = sessionOver(store);
  const { model, thinkingLevel } = resumed.buildContext();
  expect([model, thinkingLevel, statsIn(resumed).name, resumed.pins]).toEqual([undefined, undefined, undefined, []]);
  expect(statsIn(resumed).totals.userMessages).toBe(1000);
  expect(read).toBeLessThan(5);
  expect(session.recent).toHaveLength(1);
});

test("results enter the context in call order, whatever order they were stored in", () => {
  const session = Session.inMemory("/project");
  session.appendMessage(reply([toolCall("a"), toolCall("b"), toolCall("c")]));
  for (const id of ["c", "a", "b"]) session.appendMessage(result(id, id));
  expect(contextOf(session)).toEqual(["", "a", "b", "c"]);
});

test("reasoning from before a new prefix or a compaction is left out", () => {
  const thought = () =>
    reply([
      { type: "thinking", thinking: "hm", thinkingSignature: "sig" },
      { ...toolCall("a"), thoughtSignature: "sig" },
    ]);
  const session = Session.inMemory("/project");
  session.appendMessage(thought());
  session.setPrefix(PREFIX);
  session.appendMessage(thought());
  const hasSignature = () =>
    session.buildContext().messages.map((message) => JSON.stringify(message).includes('"sig"'));
  expect(hasSignature()).toEqual([false, true]);
  compact(session, "summary", [thought()]);
  session.appendMessage(thought());
  expect(hasSignature()).toEqual([false, false, true]);
});

test("a copied branch keeps ids and labels, and counts only its own cost", () => {
  const source = Session.inMemory("/project");
  const [root] = say(source, "root");
  source.appendMessage(reply("abandoned"));
  source.append({ type: "label", targetId: root, label: "start" });
  source.moveTo(root);
  source.appendMessage(reply("kept"));
  compact(source, "summary");
  const target = open(newPath());
  copyBranch(source, source.leafId, target);
  const copy = reopen(target);
  expect([contextOf(copy), statsIn(copy).totals.cost, labelsOf(copy).get(root)]).toEqual([["summary"], 0.5, "start"]);
});

test("a branch of 200,000 entries needs no deep stack", () => {
  const session = Session.inMemory("/project");
  const message = user("again");
  for (let count = 0; count < 200_000; count++) session.appendMessage(message);
  expect(session.buildContext().messages.length).toBe(200_000);
  expect(treeRows(session).rows.filter((row) => row.active).length).toBe(200_000);
});
