import type * as Trees from "../starter/3-tree.ts";
import { type Check, fail, given, same, seeded, show, throws, user } from "./kit.ts";

type Solution = typeof Trees;

/** A tree over a file in memory. `add("A")` appends a user message with that text. */
function open({ Tree }: Solution, saved = "") {
  const file = { text: saved };
  const tree = new Tree(saved, (text) => {
    file.text += text;
  });
  return { tree, file, add: (text: string) => tree.append(user(text)) };
}

function sameTexts(what: string, entries: Trees.Entry[], expected: string[]): void {
  if (!Array.isArray(entries)) fail(`${what} did not return an array.`, "an array of entries", show(entries));
  const texts = entries.map((entry) => (entry?.item?.role === "user" ? entry.item.text : entry));
  same(`${what}, shown by the entries' texts,`, texts, expected);
}

function hasNewId(name: string, { id }: Trees.Entry, taken: string[]): void {
  if (taken.includes(id)) fail(`${name} has the id of a saved entry.`, `an id other than ${show(taken)}`, show(id));
}

/** A, B and C in a row, and then D as a second child of A. */
function branched(solution: Solution) {
  given("append A, B and C. Then moveTo(A's id), and append D.");
  const session = open(solution);
  const [a, , c] = [session.add("A"), session.add("B"), session.add("C")];
  session.tree.moveTo(a.id);
  session.add("D");
  return { ...session, a, c };
}

export const checks: Check<Solution>[] = [
  {
    title: "append returns an entry whose parent is the one before",
    hint: "Keep the leaf's id in a field that starts as null. crypto.randomUUID() makes an id.",
    run(solution) {
      given("append A, then B, to a new tree.");
      const { add } = open(solution);
      const [a, b] = [add("A"), add("B")];
      if (typeof a?.id !== "string") fail("The entry has no id.", "{ id: (text), parentId, item }", show(a));
      same("A's parentId", a.parentId, null);
      same("A's item", a.item, user("A"));
      same("B's parentId", b.parentId, a.id);
      if (a.id === b.id) fail("Two entries have the same id.", "two different ids", show([a.id, b.id]));
    },
  },
  {
    title: "path goes from the root down to the leaf",
    hint: "Keep the entries in a Map by id. Walk up from the leaf by parentId into a new array, then reverse it.",
    run(solution) {
      given("A new tree.");
      const { tree, add } = open(solution);
      sameTexts("path()", tree.path(), []);
      given("append A, B and C.");
      for (const text of ["A", "B", "C"]) add(text);
      sameTexts("path()", tree.path(), ["A", "B", "C"]);
      given("append A, B and C. The caller then empties the array that path() returned, and asks again.");
      tree.path().length = 0;
      sameTexts("path()", tree.path(), ["A", "B", "C"]);
    },
  },
  {
    title: "moveTo starts a branch, and the old branch is still there",
    hint: "moveTo changes only which entry is the leaf. It deletes nothing.",
    run(solution) {
      const { tree, c } = branched(solution);
      sameTexts("path()", tree.path(), ["A", "D"]);
      tree.moveTo(c.id);
      sameTexts("path(), after moveTo(C's id)", tree.path(), ["A", "B", "C"]);
    },
  },
  {
    title: "moveTo takes null, and refuses an unknown id",
    hint: "Null is a place, the one before the first entry. Check any other id before you move the leaf.",
    async run(solution) {
      given('append A, then moveTo("no-such-id").');
      const { tree, add } = open(solution);
      add("A");
      await throws("moveTo", () => tree.moveTo("no-such-id"));
      sameTexts("path()", tree.path(), ["A"]);
      given("append A, moveTo(null), append B.");
      tree.moveTo(null);
      add("B");
      sameTexts("path()", tree.path(), ["B"]);
    },
  },
  {
    title: "tips lists the end of each branch",
    hint: "Collect every parentId in a Set. A tip is an entry whose id is not in it.",
    run(solution) {
      const { tree, a } = branched(solution);
      sameTexts("tips()", tree.tips(), ["C", "D"]);
      tree.moveTo(a.id);
      sameTexts("tips(), after moveTo(A's id)", tree.tips(), ["C", "D"]);
    },
  },
  {
    title: "each append writes one line, and nothing else writes",
    hint: 'In append, call write with JSON.stringify(entry) and "\\n". Write only the new entry.',
    run(solution) {
      given('append A, append "B\\nwith two lines", moveTo(A\'s id).');
      const { tree, file, add } = open(solution);
      const entries = [add("A"), add("B\nwith two lines")] as const;
      tree.moveTo(entries[0].id);
      const isWhole = file.text.endsWith("\n") && file.text.split("\n").length === 3;
      const { values } = Bun.JSONL.parseChunk(file.text);
      if (isWhole && Bun.deepEquals(values, entries)) return;
      const lines = (text: string) => text.replaceAll("\n", "\\n\n").trimEnd() || "(an empty file)";
      const expected = entries.map((entry) => `${JSON.stringify(entry)}\n`).join("");
      fail("The file is not what it should be.", lines(expected), lines(file.text));
    },
  },
  {
    title: "a saved tree loads with all its branches",
    hint: 'In the constructor, split `saved` at "\\n" and parse each line that is not empty. The last entry is the leaf.',
    run(solution) {
      const { file, c } = branched(solution);
      given("A new Tree on the file of this one: append A, B and C, moveTo(A's id), append D.");
      const loaded = open(solution, file.text);
      sameTexts("path()", loaded.tree.path(), ["A", "D"]);
      loaded.tree.moveTo(c.id);
      sameTexts("path(), after moveTo(C's id)", loaded.tree.path(), ["A", "B", "C"]);
      if (loaded.file.text !== file.text) fail("Loading wrote to the file.", file.text, loaded.file.text);
    },
  },
  {
    title: "a loaded tree makes ids that are new",
    hint: "A counter starts again after a restart. Use crypto.randomUUID(), or count on from the highest saved id.",
    run(solution) {
      given("append A and B. Then a new Tree on that file, and append C.");
      const first = open(solution);
      const taken = [first.add("A").id, first.add("B").id];
      const { tree, add } = open(solution, first.file.text);
      hasNewId("C", add("C"), taken);
      sameTexts("path()", tree.path(), ["A", "B", "C"]);
    },
  },
  {
    title: "half a line from a crash costs only that entry",
    hint: 'Skip a line that does not parse. If `saved` is not empty and does not end in "\\n", put one before the next entry.',
    run(solution) {
      const first = open(solution);
      first.add("A");
      first.add("B");
      given("A file with A, and then only the start of B's line, with no line end.");
      const second = open(solution, first.file.text.slice(0, -10));
      sameTexts("path()", second.tree.path(), ["A"]);
      given("A file with A and half of B's line. A Tree on it appends C and D. Then another Tree loads the file.");
      second.add("C");
      second.add("D");
      sameTexts("path()", open(solution, second.file.text).tree.path(), ["A", "C", "D"]);
      given(
        "A file with A and B, which lacks only its last line end. A Tree on it appends C. Another Tree loads the file.",
      );
      const third = open(solution, first.file.text.slice(0, -1));
      third.add("C");
      sameTexts("path()", open(solution, third.file.text).tree.path(), ["A", "B", "C"]);
    },
  },
  {
    title: "a damaged line in the middle splits the branch, and loses no other entry",
    hint: "Stop walking up at a parent that is missing. The number of entries is no safe id, since one may be lost.",
    run(solution) {
      const first = open(solution);
      const taken = ["A", "B", "C"].map((text) => first.add(text).id);
      const lines = first.file.text.split("\n").map((line, index) => (index === 1 ? line.slice(0, -10) : line));
      given("A file with A, B and C, in which B's line is damaged. So C names a parent that the tree does not have.");
      const { tree, add } = open(solution, lines.join("\n"));
      sameTexts("path()", tree.path(), ["C"]);
      sameTexts("tips()", tree.tips(), ["A", "C"]);
      given("A file with A, B and C, in which B's line is damaged. A Tree on it appends D.");
      hasNewId("D", add("D"), taken);
      sameTexts("path()", tree.path(), ["C", "D"]);
    },
  },
  {
    title: "random appends, moves and restarts keep every branch",
    hint: "After a restart the leaf is the last entry in the file. Two trees must share no state.",
    run(solution) {
      const random = seeded(3);
      for (let round = 0; round < 40; round++) {
        let session = open(solution);
        const made: { id: string; path: string[] }[] = [];
        const steps: string[] = [];
        let path: string[] = [];
        while (steps.length < 4 + round / 2) {
          const action = made.length === 0 ? "append" : random.pick(["append", "append", "move", "restart"]);
          const [name, target] = [`E${made.length + 1}`, random.pick(made)];
          steps.push({ append: `append ${name}`, move: `moveTo ${target?.path.at(-1)}` }[action] ?? "restart");
          given(steps.join(", "));
          if (action === "append") made.push({ id: session.add(name).id, path: [...path, name] });
          if (action === "move") session.tree.moveTo(target.id);
          if (action === "restart") session = open(solution, session.file.text);
          path = (action === "move" ? target : made.at(-1))?.path ?? [];
          sameTexts("path()", session.tree.path(), path);
        }
      }
    },
  },
];
