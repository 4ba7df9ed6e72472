import type * as Compaction from "../starter/4-compaction.ts";
import { type Checkpoint, type Item, type Message, tokensOf } from "../starter/types.ts";
import {
  type Check,
  call,
  fail,
  frozen,
  given,
  includes,
  reply,
  result,
  same,
  sameMessages,
  show,
  throws,
  transcript,
  user,
} from "./kit.ts";

type Solution = typeof Compaction;

const rule = user("Never touch the lock file");
const chat = frozen([rule, reply("I will not."), user("Fix the bug"), reply("Fixed.")]);
const reading = reply("", call("c1", "read", '{"path":"a.ts"}'), call("c2", "read", '{"path":"b.ts"}'));
const work = frozen([user("Read both"), reading, result("c1", "let a = 1;"), result("c2", "let b;"), reply("Read.")]);

const sizeOf = (messages: readonly Message[]): number => messages.reduce((sum, each) => sum + tokensOf(each), 0);

function checkpoint(summary: string, quotes: string[], retainedTail: Message[]): Checkpoint {
  return frozen({ role: "checkpoint", summary, quotes, retainedTail });
}

function cutsAt({ findCut }: Solution, messages: readonly Message[], keepTokens: number, expected: number): void {
  const lines = messages.map((message, index) => `${index}  (${tokensOf(message)} tokens)  ${transcript([message])}`);
  given([`keepTokens is ${keepTokens}, and the messages are:`, ...lines].join("\n"));
  same("The index", findCut(messages, keepTokens), expected);
}

function hasContext({ buildContext }: Solution, items: Item[], mentions: string[], live: Message[]): Message {
  given(transcript(items));
  const context = buildContext(frozen(items));
  const first = context?.[0];
  if (first?.role !== "user" || Bun.deepEquals(first, live[0])) {
    fail("The context does not start with the summary.", "a user message, then the live ones", transcript(context));
  }
  for (const mention of mentions) includes("The first message", first.text, mention);
  sameMessages("What follows the first message", context.slice(1), live);
  return first;
}

/** Compacts with a model that writes `summary`, and returns what that model was asked. */
async function compacted({ compact }: Solution, items: readonly Item[], keepTokens: number, summary: string) {
  given(`keepTokens is ${keepTokens}, summarize returns ${show(summary)}, and the items are:\n${transcript(items)}`);
  const asked: { earlier: string; messages: Message[] }[] = [];
  const made = await compact(frozen(items), keepTokens, async (earlier, messages) => {
    asked.push({ earlier, messages: [...messages] });
    return summary;
  });
  return { made, asked };
}

function sameCheckpoint(got: Checkpoint | undefined, expected: Checkpoint): void {
  if (got?.role !== "checkpoint") fail("That is not a checkpoint.", '{ role: "checkpoint", … }', show(got));
  same("The checkpoint's summary", got.summary, expected.summary);
  sameMessages("The checkpoint's retainedTail", got.retainedTail, expected.retainedTail);
  same("The checkpoint's list of quotes", got.quotes, expected.quotes);
}

export const checks: Check<Solution>[] = [
  {
    title: "buildContext returns all the messages when there is no checkpoint",
    hint: "Until the first compaction, the model sees just what is stored.",
    run({ buildContext }) {
      for (const items of [chat, frozen([])]) {
        given(transcript(items));
        sameMessages("The context", buildContext(items), items);
      }
    },
  },
  {
    title: "a checkpoint stands in for everything before it",
    hint: "Return one user message with the summary and the quotes, then the retainedTail, then the later messages.",
    run(solution) {
      const items = [...chat, checkpoint("They agreed on rules.", [rule.text], chat.slice(2)), user("Add a test")];
      hasContext(solution, items, ["They agreed on rules.", rule.text], [...chat.slice(2), user("Add a test")]);
    },
  },
  {
    title: "only the last checkpoint counts",
    hint: "The last checkpoint already covers the earlier ones. findLastIndex finds it.",
    run(solution) {
      const [older, last] = [checkpoint("Old news.", [], []), checkpoint("New news.", ["Use tabs", "Be brief"], [])];
      const items = [older, user("Be brief"), last, user("Go on")];
      const { text } = hasContext(solution, items, ["New news.", ...last.quotes], [user("Go on")]);
      if (text.includes("Old news.")) fail("The older summary is still there.", "only the last summary", show(text));
    },
  },
  {
    title: "findCut keeps the longest tail that fits",
    hint: "Add up tokensOf from the end while the sum is at most keepTokens. If nothing fits, the index is the length.",
    run(solution) {
      const lastTwo = sizeOf(chat.slice(2));
      cutsAt(solution, chat, lastTwo + 1, 2);
      cutsAt(solution, chat, lastTwo, 2);
      cutsAt(solution, chat, lastTwo - 1, 3);
      cutsAt(solution, chat, 1000, 0);
      cutsAt(solution, chat, 1, 4);
      cutsAt(solution, frozen([]), 10, 0);
    },
  },
  {
    title: "the tail never starts with a tool result",
    hint: "A server refuses a result whose call is gone. Move the cut forward, past every result in a row.",
    run(solution) {
      cutsAt(solution, work, sizeOf(work.slice(3)), 4);
      cutsAt(solution, work, sizeOf(work.slice(2)), 4);
      cutsAt(solution, work, sizeOf(work.slice(1)), 1);
      cutsAt(solution, frozen(work.slice(0, 4)), sizeOf(work.slice(2, 4)), 4);
    },
  },
  {
    title: "compact summarises what lies before the cut, and keeps the rest",
    hint: 'Await summarize("", the messages before the cut). Quote only the user messages among those.',
    async run(solution) {
      const { made, asked } = await compacted(solution, chat, sizeOf(chat.slice(2)), "They agreed on rules.");
      same("The number of calls of summarize", asked.length, 1);
      same("The earlier summary that summarize got", asked[0]?.earlier, "");
      sameMessages("The list that summarize got", asked[0]?.messages, chat.slice(0, 2));
      sameCheckpoint(made, checkpoint("They agreed on rules.", [rule.text], chat.slice(2)));
    },
  },
  {
    title: "compact does nothing when everything fits",
    hint: "When the cut is 0, return undefined before you call summarize, which costs a request.",
    async run(solution) {
      for (const items of [chat, [...chat, checkpoint("They agreed on rules.", [rule.text], chat.slice(2))]]) {
        const { made, asked } = await compacted(solution, items, 1000, "Needless.");
        same("The result", made, undefined);
        same("The number of calls of summarize", asked.length, 0);
      }
    },
  },
  {
    title: "a second compaction builds on the first, and the user's rule survives",
    hint: "Cut the live messages, not buildContext's list. Pass on the last summary, and start from the last quotes.",
    async run(solution) {
      const items = [...chat, checkpoint("They agreed on rules.", [rule.text], chat.slice(2)), ...work];
      const { made, asked } = await compacted(solution, items, sizeOf(work), "A summary that forgets the rule.");
      same("The earlier summary that summarize got", asked[0]?.earlier, "They agreed on rules.");
      sameMessages("The list that summarize got", asked[0]?.messages, chat.slice(2));
      sameCheckpoint(made, checkpoint("A summary that forgets the rule.", [rule.text, "Fix the bug"], [...work]));
    },
  },
  {
    title: "the user's words are kept exactly as they were said",
    hint: "Do not trim, escape or drop a quote. The last of several that disagree is the one that holds.",
    async run(solution) {
      const said = ["Use tabs", "Use spaces", "Use tabs", '  Keep this:\n\tpath = "C:\\app"\n'];
      const items = said.flatMap((text) => [user(text), reply("I will.")]);
      const expected = checkpoint("They changed their mind.", said, []);
      sameCheckpoint((await compacted(solution, items, 0, expected.summary)).made, expected);
      hasContext(solution, [expected], said, []);
    },
  },
  {
    title: "a failed or empty summary makes no checkpoint",
    hint: 'Let an error of summarize through, and throw one of your own when summary.trim() is "".',
    async run(solution) {
      given('summarize rejects with Error("The server is down").');
      await throws("compact", () => solution.compact(chat, 1, () => Promise.reject(new Error("The server is down"))));
      await throws("compact", async () => (await compacted(solution, chat, 1, " \n")).made);
    },
  },
];
