import type * as Queues from "../starter/2-queues.ts";
import { type Check, call, fail, given, reply, result, same, sameMessages, throws, user } from "./kit.ts";
import { hasFailed, type Step, smoothly, tool, world } from "./world.ts";

const task = user("Fix the bug");
const editing = reply("", call("c1", "edit"));
const edited = result("c1", "Edited.");
const edit = tool("edit", () => "Edited.");

/** A reply during which the user does something. */
function during(act: () => void, text: string): Step {
  return () => {
    act();
    return reply(text);
  };
}

export const checks: Check<typeof Queues>[] = [
  {
    title: "prompt appends the user's message and runs the loop",
    hint: 'Append { role: "user", text }, then return runLoop(setup, signal), with the signal of a new AbortController.',
    async run({ Agent }) {
      given('prompt("Fix the bug"), and a model that calls edit and then answers.');
      const { setup, messages } = world([editing, reply("Fixed.")], [edit]);
      const ending = await smoothly(new Agent(setup).prompt(task.text));
      sameMessages("The conversation", messages, [task, editing, edited, reply("Fixed.")]);
      same("The ending", ending, { kind: "finished" });
    },
  },
  {
    title: "running is true during a run, and only then",
    hint: "Set it before prompt's first await, and clear it in a `finally`. There you need `return await`, not `return`.",
    async run({ Agent }) {
      const isRunning = (when: string, expected: boolean) => same(`running, ${when},`, agent.running, expected);
      const { setup } = world([during(() => isRunning("while the model writes", true), "Fixed.")]);
      const agent: Queues.Agent = new Agent(setup);
      isRunning("before the first prompt", false);
      const run = agent.prompt(task.text);
      isRunning("just after the call of prompt", true);
      await smoothly(run);
      isRunning("after the run", false);
    },
  },
  {
    title: "a prompt during a run is refused",
    hint: "Two loops on one conversation would mix their messages. Throw before you append or change anything.",
    async run({ Agent }) {
      given('prompt("Another task") while the first run is under way.');
      const { setup, messages } = world([reply("Fixed.")]);
      const agent = new Agent(setup);
      const run = agent.prompt(task.text);
      await throws("The second prompt", () => agent.prompt("Another task"));
      same("running, after the refusal,", agent.running, true);
      await smoothly(run);
      sameMessages("The conversation", messages, [task, reply("Fixed.")]);
    },
  },
  {
    title: "steering enters after the tool results, before the next request",
    hint: "steer only queues. Give runLoop { ...setup, context }, where context first appends what is queued.",
    async run({ Agent }) {
      given('steer("Use tabs") and steer("Be brief") while a tool runs. The model then edits once more.');
      const steered = tool("edit", () => {
        if (requests.length === 1) for (const text of ["Use tabs", "Be brief"]) agent.steer(text);
        return "Edited.";
      });
      const again = reply("", call("c2", "edit"));
      const { setup, messages, requests } = world([editing, again, reply("Fixed.")], [steered]);
      const agent: Queues.Agent = new Agent(setup);
      await smoothly(agent.prompt(task.text));
      const seen = [task, editing, edited, user("Use tabs"), user("Be brief")];
      sameMessages("The second request", requests[1], seen);
      sameMessages("The conversation", messages, [...seen, again, result("c2", "Edited."), reply("Fixed.")]);
    },
  },
  {
    title: "steering during the last reply is not lost",
    hint: "runLoop has finished by then. If steering still waits, run the loop again.",
    async run({ Agent }) {
      given('steer("Use tabs") while the model writes a reply that has no calls.');
      const { setup, messages } = world([during(() => agent.steer("Use tabs"), "Fixed."), reply("Now with tabs.")]);
      const agent: Queues.Agent = new Agent(setup);
      await smoothly(agent.prompt(task.text));
      sameMessages("The conversation", messages, [task, reply("Fixed."), user("Use tabs"), reply("Now with tabs.")]);
    },
  },
  {
    title: "follow-ups wait until the model has finished, and enter one at a time",
    hint: "Put a loop around runLoop. Each time that it finishes, append the oldest follow-up and run it again.",
    async run({ Agent }) {
      given('followUp("Add a test") and followUp("Write the docs") before the model calls a tool.');
      const { setup, messages } = world([editing, reply("Fixed."), reply("Added."), reply("Written.")], [edit]);
      const agent = new Agent(setup);
      const run = agent.prompt(task.text);
      agent.followUp("Add a test");
      agent.followUp("Write the docs");
      const ending = await smoothly(run);
      const later = [user("Add a test"), reply("Added."), user("Write the docs"), reply("Written.")];
      sameMessages("The conversation", messages, [task, editing, edited, reply("Fixed."), ...later]);
      same("The ending", ending, { kind: "finished" });
    },
  },
  {
    title: "steering goes ahead of a follow-up",
    hint: "Take a follow-up only when the loop has finished and no steering waits.",
    async run({ Agent }) {
      given('followUp("Add a test"), then steer("Use tabs"), both during a reply that has no calls.');
      function type(): void {
        agent.followUp("Add a test");
        agent.steer("Use tabs");
      }
      const { setup, messages } = world([during(type, "Fixed."), reply("Now with tabs."), reply("Added.")]);
      const agent: Queues.Agent = new Agent(setup);
      await smoothly(agent.prompt(task.text));
      const later = [user("Use tabs"), reply("Now with tabs."), user("Add a test"), reply("Added.")];
      sameMessages("The conversation", messages, [task, reply("Fixed."), ...later]);
    },
  },
  {
    title: "takeQueued hands back both queues, and empties them",
    hint: "list.splice(0) empties an array and returns what it held.",
    run({ Agent }) {
      given('followUp("Add a test"), steer("Use tabs"), steer("Be brief"), with no run under way.');
      const agent = new Agent(world([]).setup);
      agent.followUp("Add a test");
      agent.steer("Use tabs");
      agent.steer("Be brief");
      same("The first takeQueued()", agent.takeQueued(), ["Use tabs", "Be brief", "Add a test"]);
      same("The second takeQueued()", agent.takeQueued(), []);
    },
  },
  {
    title: "a failed run stops at once, and keeps what is queued",
    hint: 'Look at the ending before you look at the queues: go on only after "finished".',
    async run({ Agent }) {
      given('steer("Use tabs") and followUp("Add a test") during a request that then fails.');
      function typeAndFail(): never {
        agent.steer("Use tabs");
        agent.followUp("Add a test");
        throw new Error("The server is down");
      }
      const agent: Queues.Agent = new Agent(world([typeAndFail]).setup);
      hasFailed(await agent.prompt(task.text), "The server is down");
      same("takeQueued()", agent.takeQueued(), ["Use tabs", "Add a test"]);
      same("running, after the failure,", agent.running, false);
    },
  },
  {
    title: "what was queued before a prompt enters its run",
    hint: "A failed run can leave messages in the queues. Only takeQueued and a run may take them out.",
    async run({ Agent }) {
      given('steer("Use tabs") and followUp("Add a test") with no run under way. Then prompt("Fix the bug").');
      const { setup, messages } = world([reply("Fixed."), reply("Added.")]);
      const agent = new Agent(setup);
      agent.steer("Use tabs");
      agent.followUp("Add a test");
      await smoothly(agent.prompt(task.text));
      const later = [user("Add a test"), reply("Added.")];
      sameMessages("The conversation", messages, [task, user("Use tabs"), reply("Fixed."), ...later]);
    },
  },
  {
    title: "abort ends the run, and the next prompt works",
    hint: "With no run, abort does nothing. An aborted signal stays aborted, so make a new AbortController for each prompt.",
    async run({ Agent }) {
      given('abort() with no run. Then a prompt, with followUp("Add a test") and abort() during its request.');
      function interrupt(signal: AbortSignal): never {
        agent.followUp("Add a test");
        agent.abort();
        if (!signal.aborted) fail("abort() did not abort the signal that runLoop was given.");
        throw signal.reason;
      }
      const { setup, messages, requests } = world([interrupt, reply("Hello.")]);
      const agent: Queues.Agent = new Agent(setup);
      agent.abort();
      same("The ending", await agent.prompt(task.text), { kind: "aborted" });
      same("The number of requests", requests.length, 1);
      same("takeQueued()", agent.takeQueued(), ["Add a test"]);
      given('prompt("Hi") after a run that was aborted.');
      same("The ending", await agent.prompt("Hi"), { kind: "finished" });
      sameMessages("The conversation", messages, [task, user("Hi"), reply("Hello.")]);
    },
  },
];
