import type * as Sse from "../starter/5-sse.ts";
import { type Check, fail, given, same, seeded, show } from "./kit.ts";

type Solution = typeof Sse;

const message = (data: string): Sse.SseEvent => ({ event: "message", data });
const bytesOf = (text: string): Uint8Array => new TextEncoder().encode(text);

/** As text where the chunk holds whole characters, and otherwise with each byte above 127 as \xNN. */
function showChunk(chunk: Uint8Array): string {
  const text = Buffer.from(chunk).toString();
  if (!/[\ufffd\ufeff]/.test(text)) return show(text);
  const bytes = show(Buffer.from(chunk).toString("latin1"));
  return bytes.replace(/[\x80-\xff]/g, (byte) => `\\x${byte.charCodeAt(0).toString(16)}`);
}

function decodes({ SseDecoder }: Solution, parts: (string | Uint8Array)[], expected: Sse.SseEvent[]): void {
  const chunks = parts.map((part) => (typeof part === "string" ? bytesOf(part) : part));
  given(chunks.map((chunk) => `push(${showChunk(chunk)})`).join("\n"));
  const decoder = new SseDecoder();
  const events = chunks.flatMap((chunk) => {
    const completed = decoder.push(chunk);
    return Array.isArray(completed) ? completed : fail("push did not return an array.", "an array", show(completed));
  });
  same("The list of all events", events, expected);
}

function split(text: string, cuts: number[]): Uint8Array[] {
  const bytes = bytesOf(text);
  return [0, ...cuts].map((start, index) => bytes.slice(start, cuts[index]));
}

function decodesEverySplit(solution: Solution, text: string, expected: Sse.SseEvent[]): void {
  for (let cut = 1; cut < bytesOf(text).length; cut++) decodes(solution, split(text, [cut]), expected);
}

export const checks: Check<Solution>[] = [
  {
    title: "a data line and an empty line make an event",
    hint: 'Decode the bytes with a TextDecoder, and go through the lines. Keep the data until a line is "".',
    run(solution) {
      decodes(solution, ["data: Hello\n\n"], [message("Hello")]);
      decodes(solution, ["data: one\n\ndata: two\n\n"], [message("one"), message("two")]);
    },
  },
  {
    title: "an event waits for its empty line, however many chunks that takes",
    hint: "What follows the last line end is not a line yet. Keep it, and the event so far, in fields for the next push.",
    run(solution) {
      decodes(solution, ["data: not finished\n"], []);
      decodes(solution, ["data: Hel", "lo\n\n"], [message("Hello")]);
      decodesEverySplit(solution, "data: one\n\ndata: two\n\n", [message("one"), message("two")]);
    },
  },
  {
    title: "the value is all that follows the first colon, less one space",
    hint: 'Use indexOf(":") and not split(":"). Drop one leading space at most, and do not trim. A regex\'s dot stops at \\u2028.',
    run(solution) {
      decodes(solution, ['data: {"time":"12:30"}\n\n'], [message('{"time":"12:30"}')]);
      decodes(solution, ["data:tight\n\n"], [message("tight")]);
      decodes(solution, ["data:   indented \n\n"], [message("  indented ")]);
      decodes(solution, ["data: one\u2028line\n\n"], [message("one\u2028line")]);
    },
  },
  {
    title: "several data lines are joined, and empty data still counts",
    hint: 'Collect the values in an array and join them with "\\n". Ask whether there was a data line, not whether it had text.',
    run(solution) {
      decodes(solution, ["data: one\ndata: two\n\n"], [message("one\ntwo")]);
      decodes(solution, ["data:\ndata: two\n\n"], [message("\ntwo")]);
      decodes(solution, ["data:\n\n"], [message("")]);
      decodes(solution, ["data\n\n"], [message("")]);
    },
  },
  {
    title: "comments and other fields make no event",
    hint: "Compare the whole name of the field. An empty line ends an event only if there was a data line.",
    run(solution) {
      decodes(solution, [": keep alive\n\n\n"], []);
      decodes(solution, ["id: 7\n: a comment\ndatabase: no\ndata: yes\nretry: 100\n\n"], [message("yes")]);
    },
  },
  {
    title: "event names one event, and not the next",
    hint: "Forget the name at every empty line, also at one that makes no event.",
    run(solution) {
      decodes(solution, ["event: start\ndata: 1\n\ndata: 2\n\n"], [{ event: "start", data: "1" }, message("2")]);
      decodes(solution, ["data: 1\nevent: late\n\n"], [{ event: "late", data: "1" }]);
      decodes(solution, ["event: ping\n\ndata: 1\n\n"], [message("1")]);
      decodes(solution, ["event:\ndata: 1\n\n"], [message("1")]);
    },
  },
  {
    title: "a character can be split between two chunks",
    hint: "Keep one TextDecoder in a field, and call decode(chunk, { stream: true }). It holds back half a character.",
    run(solution) {
      decodesEverySplit(solution, "data: é 你 🙂\n\n", [message("é 你 🙂")]);
      decodesEverySplit(solution, "\ufeffdata: 1\n\n", [message("1")]);
    },
  },
  {
    title: 'a line can also end with "\\r\\n" or "\\r"',
    hint: 'Split at /\\r\\n|\\r|\\n/. A "\\r" ends its line at once, even at the end of a chunk: no more may ever come.',
    run(solution) {
      decodes(solution, ["data: one\r\ndata: two\r\n\r\n"], [message("one\ntwo")]);
      decodes(solution, ["data: one\rdata: two\r\r"], [message("one\ntwo")]);
    },
  },
  {
    title: 'a "\\r\\n" that is split between chunks is one line end',
    hint: 'Remember that the text so far ended with "\\r", and then drop one "\\n" at the start of the next text.',
    run(solution) {
      decodesEverySplit(solution, "data: one\r\ndata: two\r\n\r\n", [message("one\ntwo")]);
      decodes(solution, ["data: one\r", "", "\ndata: two\n\n"], [message("one\ntwo")]);
      decodes(solution, ["data: one\r", "\n", "\n"], [message("one")]);
    },
  },
  {
    title: "random streams give the same events wherever they are split",
    hint: "Join the chunks above by hand, then see what your fields hold after each push.",
    run(solution) {
      const random = seeded(5);
      const value = () =>
        random.listOf(random.below(4), () => random.pick(["a", " ", ":", "é", "🙂", "\u2028"])).join("");
      for (let round = 0; round < 300; round++) {
        const events = random.listOf(1 + Math.floor(round / 100), () => ({
          event: random.pick(["message", "delta"]),
          data: random.listOf(1 + random.below(2), value).join("\n"),
        }));
        const lines = events.flatMap(({ event, data }) => [
          ...random.pick([[], [], [": ping"], ["id: 1"]]),
          ...(event === "message" ? [] : [`event: ${event}`]),
          ...data.split("\n").map((line) => `data: ${line}`),
          "",
        ]);
        const lineEnd = random.pick(["\n", "\r\n", "\r"]);
        const text = lines.map((line) => line + lineEnd).join("");
        const cuts = random.listOf(1 + random.below(8), () => random.below(bytesOf(text).length));
        decodes(
          solution,
          split(
            text,
            cuts.sort((a, b) => a - b),
          ),
          events,
        );
      }
    },
  },
];
