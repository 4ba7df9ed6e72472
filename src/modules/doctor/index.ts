// `pith doctor`: what pith finds, and what is wrong with it. Each module adds its own findings through the `doctor` hook.
// None may show a secret, or ask a cloud vendor anything.

import { version } from "../../../package.json";
import { type Finding, type Pith, writeOut } from "../../core.ts";
import { columns } from "../../shared/text.ts";
import { parseFlags } from "../../shared/usage.ts";

export default function doctor(pith: Pith): void {
  async function run(args: string[]): Promise<number> {
    parseFlags(args, {}, "Usage: pith doctor");
    const own: Finding[] = [["ok", "pith", `${version}, with its files in ${pith.place.home}`]];
    pith.on(
      "extension_error",
      ({ extensionPath, error }) => void own.push(["problem", "extension", `${extensionPath} failed: ${error}`]),
    );
    const warnings = new Set<string>();
    pith.subscribe((event) => {
      if (event.type === "extension_ui_request" && event.method === "notify" && event.notifyType !== "info")
        warnings.add(event.message);
    });
    // Extensions bring settings and findings. What stops the loading is among the findings too.
    await pith.load("startup").catch(() => {});
    for (const problem of pith.settingLayers.merged.problems) own.push(["problem", "settings.json", problem]);
    const { findings } = await pith.fire("doctor", { findings: own });
    // These say what a start would skip, such as a broken skill or a project that is not trusted.
    for (const warning of warnings)
      if (!findings.some(([, , words]) => warning.includes(words))) findings.push(["note", "at the start", warning]);
    writeOut(columns(findings));
    return findings.some(([verdict]) => verdict === "problem") ? 1 : 0;
  }
  pith.registerSubcommand("doctor", { description: "check the set-up", run });
}
