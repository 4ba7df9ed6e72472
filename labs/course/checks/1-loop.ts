import type * as Loop from "../starter/1-loop.ts";
import type { Tool, ToolResult } from "../starter/types.ts";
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
  user,
} from "./kit.ts";
import { add, errorResult, hasFailed, moment, smoothly, tool, world } from "./world.ts";

const { signal } = new AbortController();
const question = user("What is 2 + 3?");
const addCall = call("c1", "add", '{"a":2,"b":3}');

const forbidden = (name: string): Tool => tool(name, () => fail(`The tool ${name} ran, and it should not have.`));
const broken = tool("save", () => {
  throw new Error("The disk is full");
});

function isErrorResult(got: ToolResult, mention = ""): void {
  if (got?.role !== "tool" || got.callId !== "c1" || got.isError !== true || !got.text) {
    fail(
      "That is not an error result.",
      '{ role: "tool", callId: "c1", text: (your words), isError: true }',
      show(got),
    );
  }
  includes("The result's text", got.text, mention);
}

export const checks: Check<typeof Loop>[] = [
  {
    title: "runTool runs the tool that the call names",
    hint: "Find the tool by its name, and await tool.run(JSON.parse(call.arguments), signal). Its text goes in the result.",
    async run({ runTool }) {
      given(`The tools save and add, and the call ${show(addCall)}`);
      same("The result", await runTool(addCall, frozen([forbidden("save"), add]), signal), result("c1", "5"));
    },
  },
  {
    title: "an unknown tool gives an error result",
    hint: "Models make up names. Return a result that includes the name, so that the model can try another.",
    async run({ runTool }) {
      given("A call of the tool multiply, when there is only add.");
      isErrorResult(await runTool(call("c1", "multiply"), frozen([add]), signal), "multiply");
    },
  },
  {
    title: "arguments that are not JSON give an error result",
    hint: "JSON.parse throws on broken text. Catch that, and return an error result without running the tool.",
    async run({ runTool }) {
      given('A call whose arguments are {"a":2,');
      isErrorResult(await runTool(call("c1", "add", '{"a":2,'), [forbidden("add")], signal));
    },
  },
  {
    title: "a tool that throws gives an error result",
    hint: "Put `await tool.run(…)` inside the try, and the error in the result's text. String(error) works for any value.",
    async run({ runTool }) {
      given('A tool that rejects with Error("The disk is full").');
      isErrorResult(await runTool(call("c1", "save"), [broken], signal), "The disk is full");
      given('A tool that rejects with the text "No room", which is not an Error and so has no message.');
      const careless: Tool = { name: "save", run: () => Promise.reject("No room") };
      isErrorResult(await runTool(call("c1", "save"), [careless], signal), "No room");
    },
  },
  {
    title: "a tool gets the signal, and does not start after an abort",
    hint: "Look at signal.aborted first, and pass the signal on to tool.run so that a slow tool can stop.",
    async run({ runTool }) {
      given("The user interrupts while a tool runs.");
      const controller = new AbortController();
      const slow = tool("slow", (_args, passed) => {
        controller.abort();
        if (!passed?.aborted) fail("The tool cannot see the abort.", "the signal as its second argument", show(passed));
        return "Stopped.";
      });
      await runTool(call("c1", "slow"), [slow], controller.signal);
      given("A signal that is already aborted.");
      isErrorResult(await runTool(addCall, [forbidden("add")], controller.signal));
    },
  },
  {
    title: "runLoop asks the model, appends its reply and finishes",
    hint: "Await setup.context(signal), pass those messages and the signal to setup.model, and setup.append the reply.",
    async run({ runLoop }) {
      given("A model that answers without a call.");
      const { setup, messages, requests } = world([reply("It is 5.")], [], [question]);
      const ending = await smoothly(runLoop(setup, signal));
      sameMessages("The request", requests[0], [question]);
      sameMessages("The conversation", messages, [question, reply("It is 5.")]);
      same("The ending", ending, { kind: "finished" });
    },
  },
  {
    title: "the model is asked again, and sees the result of its call",
    hint: "Append the reply, then each call's result, and go round again with a fresh setup.context(signal).",
    async run({ runLoop }) {
      given("A model that calls add, then calls it again, and then answers.");
      const [first, second] = [reply("", addCall), reply("Once more.", call("c2", "add", '{"a":5,"b":1}'))];
      const { setup, messages, requests } = world([first, second, reply("It is 6.")], [add], [question]);
      await smoothly(runLoop(setup, signal));
      const expected = [question, first, result("c1", "5"), second, result("c2", "6"), reply("It is 6.")];
      sameMessages("The conversation", messages, expected);
      sameMessages("The second request", requests[1], expected.slice(0, 3));
    },
  },
  {
    title: "each request has what context returns at that time",
    hint: "Keep no list of your own. Stages 2 and 4 work by changing what context returns between two requests.",
    async run({ runLoop }) {
      given("A context that returns a summary from its second call on.");
      const { setup, requests } = world([reply("", addCall), reply("It is 5.")], [add]);
      const context = async () => frozen(requests.length === 0 ? [question] : [user("A summary")]);
      await smoothly(runLoop({ ...setup, context }, signal));
      sameMessages("The second request", requests[1], [user("A summary")]);
    },
  },
  {
    title: "every call gets one result, in the order of the calls",
    hint: "Append the results in call order, whichever tool ends first, and go on after an error result.",
    async run({ runLoop }) {
      given("One reply with three calls: a slow tool, a tool that throws, and a quick tool.");
      const slow: Tool = {
        name: "slow",
        run: () =>
          moment()
            .then(moment)
            .then(() => "At last."),
      };
      const calls = reply("", call("c1", "slow"), call("c2", "save"), call("c3", "add", '{"a":1,"b":1}'));
      const { setup, messages } = world([calls, reply("Done.")], [slow, broken, add], [question]);
      await smoothly(runLoop(setup, signal));
      const results = [result("c1", "At last."), errorResult("c2"), result("c3", "2")];
      sameMessages("The conversation", messages, [question, calls, ...results, reply("Done.")]);
    },
  },
  {
    title: "no call of a truncated reply runs",
    hint: "When reply.truncated is true, append an error result for each call. Only a reply with no calls ends the loop.",
    async run({ runLoop }) {
      given("A truncated reply with two calls. The first looks whole.");
      const cut = frozen({ ...reply("", call("c1", "delete"), call("c2", "write", '{"te')), truncated: true });
      const tools = [forbidden("delete"), forbidden("write")];
      const { setup, messages } = world([cut, reply("I will write less.")], tools, [question]);
      await smoothly(runLoop(setup, signal));
      const expected = [question, cut, errorResult("c1"), errorResult("c2"), reply("I will write less.")];
      sameMessages("The conversation", messages, expected);
      given("A truncated reply with no calls.");
      const onlyText = world([frozen({ ...reply("It is"), truncated: true })], [], [question]);
      same("The ending", await smoothly(runLoop(onlyText.setup, signal)), { kind: "finished" });
    },
  },
  {
    title: "a failure ends the run, and does not throw",
    hint: 'Catch around both context and model, and return { kind: "failed", reason: error.message }.',
    async run({ runLoop }) {
      for (const part of ["model", "context"]) {
        given(`setup.${part} rejects with Error("The server is down").`);
        const { setup, messages } = world([], [], [question]);
        const ending = await runLoop(
          { ...setup, [part]: () => Promise.reject(new Error("The server is down")) },
          signal,
        );
        hasFailed(ending, "The server is down");
        sameMessages("The conversation", messages, [question]);
      }
    },
  },
  {
    title: "an abort during a request ends the run as aborted",
    hint: "An aborted request may reject like a failed one, or still return. Look at signal.aborted in both cases.",
    async run({ runLoop }) {
      given("The user interrupts while the model writes, so the request rejects.");
      const controller = new AbortController();
      function interrupted(): never {
        controller.abort();
        throw new Error("The connection was closed");
      }
      const { setup } = world([interrupted], [], [question]);
      same("The ending", await runLoop(setup, controller.signal), { kind: "aborted" });

      given("The user interrupts just as the model ends a reply with no calls, so the request still returns.");
      const late = new AbortController();
      function answersAnyway() {
        late.abort();
        return reply("It is 5.");
      }
      same("The ending", await runLoop(world([answersAnyway], [], [question]).setup, late.signal), { kind: "aborted" });
    },
  },
  {
    title: "no request is sent after an abort",
    hint: "setup.context can take long, since it may have a summary written. Look at signal.aborted after it too.",
    async run({ runLoop }) {
      given("The user interrupts while setup.context is at work, and it returns all the same.");
      const controller = new AbortController();
      async function context() {
        controller.abort();
        return [question];
      }
      const { setup } = world([]);
      same("The ending", await runLoop({ ...setup, context }, controller.signal), { kind: "aborted" });
    },
  },
  {
    title: "after an abort, every call still gets a result",
    hint: "Do not leave the calls early. Pass them to runTool one after another: it refuses them once the signal is aborted.",
    async run({ runLoop }) {
      given("A reply with two calls. The user interrupts during the first.");
      const controller = new AbortController();
      const slow = tool("slow", () => {
        controller.abort();
        throw new Error("Interrupted");
      });
      const calls = reply("", call("c1", "slow"), call("c2", "delete"));
      const { setup, messages } = world([calls], [slow, forbidden("delete")], [question]);
      const ending = await smoothly(runLoop(setup, controller.signal));
      sameMessages("The conversation", messages, [question, calls, errorResult("c1"), errorResult("c2")]);
      same("The ending", ending, { kind: "aborted" });
    },
  },
];
