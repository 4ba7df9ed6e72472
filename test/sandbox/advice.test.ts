// What the model hears after a denial names the limit that it met, and a way out that works.

import { describe, expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { bash, callSpace } from "../support/calls.ts";
import { writeFiles } from "../support/scratch.ts";
import { hasWatcher, homeSpace, shell } from "./support.ts";

const noteOn = async (space, command, args) => (await space.headless([bash(command)], args)).results[0];
const BY_RULE = "say so: the user can allow unsandboxed: true by a rule.]";

describe.if(hasWatcher)("after a denial", () => {
  test("a write outside names a folder that --add-dir then opens", async () => {
    const space = homeSpace();
    writeFiles(space.userHome, { "other work/a": "" });
    const command = "mkdir -p ~/'other work'/new/deep";
    const [, folder] = (await noteOn(space, command)).match(/pass --add-dir '(.*)', or/);
    expect(await noteOn(space, command, ["--add-dir", folder])).not.toContain("sandbox");
    expect(existsSync(`${space.userHome}/other work/new/deep`)).toBe(true);
  });

  test.each(["touch ~/new", "touch ~/.aws/new", "cat ~/.aws/credentials"])("%s gets no --add-dir", async (command) => {
    expect(await noteOn(homeSpace(), command)).toEndWith(BY_RULE);
  });

  test("a git hook needs approval, which the rule that is named gives", async () => {
    const space = callSpace({ settings: { permissions: { allow: ["unsandboxed(touch *)"] } } });
    shell(space.cwd, "git init -q");
    const command = "touch .git/hooks/pre-commit";
    const note = await noteOn(space, command);
    expect(note).toEndWith(`Such a change needs the user's approval. If the task needs more, ${BY_RULE}`);
    expect(note).not.toContain("can write only");
    await space.headless([bash(command, { unsandboxed: true })]);
    expect(existsSync(`${space.cwd}/.git/hooks/pre-commit`)).toBe(true);
  });

  test("a stricter mode names the mode that would do", async () => {
    const space = callSpace();
    expect(await noteOn(space, "touch a", ["--sandbox", "read-only"])).toContain("pass --sandbox offline, or");
    const offline = await noteOn(space, ": >/dev/tcp/127.0.0.1/1", ["--sandbox", "offline"]);
    expect(offline).toContain("pass --sandbox workspace, or");
  });

  test("a rule of the user's gets no way around it", async () => {
    const space = callSpace({ settings: { permissions: { deny: ["read(secret)"] } }, files: { secret: "" } });
    expect(await noteOn(space, "cat secr*")).toEndWith("That is the user's decision, so do not try another way.]");
  });
});
