import { expect, test } from "bun:test";
import { userMessage } from "../../src/index.ts";
import { prepareImage } from "../../src/shared/image.ts";
import { noise, png, screenshot } from "../support/images.ts";
import { mock } from "./harness.ts";
import { APIS, replyAs } from "./streams.ts";

test("a large screenshot keeps its pixels, in less than half the bytes", async () => {
  const bytes = screenshot(1);
  const { content, description } = await prepareImage(bytes);
  expect([content.mimeType, description]).toEqual(["image/jpeg", "1920x1080"]);
  expect(Buffer.byteLength(content.data, "base64")).toBeLessThan(bytes.length / 2);
});

test.each([
  ["a small one", png(100, 100, (x, y) => [noise(x, y), 0, 0, 255])],
  ["black on transparent, which JPEG would hide", png(700, 700, (x, y) => [0, 0, 0, noise(x, y)])],
  [
    "sharp marks that JPEG cannot shrink",
    png(1800, 1000, (x, y) => [...Array(3).fill(noise(x, y) < 128 ? 0 : 255), 255]),
  ],
])("an image stays PNG when it is %s", async (_, bytes) => {
  expect((await prepareImage(bytes)).content.mimeType).toBe("image/png");
});

test.each(APIS)("over %s, large images and texts arrive whole, turn after turn and after a redirect", async (api) => {
  const images = ["A", "B"].map((letter) => ({ type: "image", mimeType: "image/png", data: letter.repeat(100_000) }));
  const text = 'é"\n'.repeat(30_000);
  const answer = ({ path }) => (path === "/moved" ? replyAs(api, "Hi") : Response.redirect("/moved", 307));
  const { ask, requests } = mock(api, answer);
  const messages = [userMessage([{ type: "text", text }, ...images])];
  for (let turn = 0; turn < 2; turn++) expect((await ask({ messages })).stopReason).toBe("stop");
  expect(requests).toHaveLength(4);
  for (const request of requests) {
    expect(Number(request.headers["content-length"])).toBe(Buffer.byteLength(request.text));
    for (const piece of [JSON.stringify(text), ...images.map(({ data }) => data)])
      expect(request.text.includes(piece)).toBe(true);
  }
});
