import { expect, test } from "bun:test";
import { inTerminal } from "../../support/terminal.ts";

const event = (delta, finish_reason = null) =>
  `data: ${JSON.stringify({ choices: [{ index: 0, delta, finish_reason }] })}\n\n`;

test("in a long reply each small packet shows though no other follows it, and the connection serves the next reply", async () => {
  let send;
  const body = new ReadableStream({
    start(controller) {
      send = (text) => (text ? controller.enqueue(text) : controller.close());
    },
  });
  const ui = inTerminal({
    script: [new Response(body, { headers: { "content-type": "text/event-stream" } }), "Second."],
  });
  send(Array.from({ length: 150 }, (_, n) => event({ content: `w${n} ` })).join(""));
  await ui.send("Go");
  await ui.shows("w149");
  for (const word of ["alpha", "beta", "gamma"]) {
    send(event({ content: `${word} ` }));
    await ui.shows(word);
  }
  send(`${event({}, "stop")}data: [DONE]\n\n`);
  send();
  await ui.idle();
  await ui.send("Again");
  await ui.shows("Second.");
  expect(ui.text()).toContain("w149 alpha beta gamma");
});
