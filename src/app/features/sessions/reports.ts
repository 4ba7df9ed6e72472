// The commands that read the session out: its totals, its transcript and its exports.

import { Type } from "@sinclair/typebox";
import type { AgentMessage } from "../../../agent/types.ts";
import { expandHome } from "../../../io/paths.ts";
import { measureContext } from "../../../session/compaction/size.ts";
import { inCallOrder, itemsIn } from "../../../session/context.ts";
import type { Totals } from "../../../session/entries.ts";
import type { ExportFormat } from "../../../session/export/write.ts";
import type { Core } from "../../core.ts";
import { command } from "../../feature.ts";

type TokenKind = "input" | "output" | "cacheRead" | "cacheWrite";

export interface SessionStats extends Omit<Totals, TokenKind> {
  sessionFile?: string;
  sessionId: string;
  tokens: Record<TokenKind | "total", number>;
  contextUsage?: { tokens: number; contextWindow: number; percent: number };
}

export function reportCommands(core: Core) {
  async function stats(): Promise<SessionStats> {
    const { session } = core;
    await session.count();
    const { input, output, cacheRead, cacheWrite, ...counts } = session.totals;
    const tokens = { input, output, cacheRead, cacheWrite, total: input + output + cacheRead + cacheWrite };
    return { sessionFile: session.file, sessionId: session.header.id, ...counts, tokens, contextUsage: contextUsage() };
  }

  function contextUsage(): SessionStats["contextUsage"] {
    if (!core.model) return undefined;
    const { contextWindow } = core.model;
    const { tokens } = measureContext(core.session, core.agent.state.messages);
    return { tokens, contextWindow, percent: (tokens / contextWindow) * 100 };
  }

  function transcript(): { messages: AgentMessage[] } {
    return { messages: inCallOrder(itemsIn(core.session.branch())).map((item) => item.message) };
  }

  function exportAs(format: ExportFormat) {
    return command({ outputPath: Type.Optional(Type.String()) }, async ({ outputPath }): Promise<{ path: string }> => {
      const { writeExport } = await import("../../../session/export/write.ts");
      const { cwd, env } = core.options;
      return { path: writeExport(core.session, format, cwd, outputPath && expandHome(outputPath, env.HOME ?? "~")) };
    });
  }

  return {
    get_session_stats: command({}, stats),
    get_transcript: command({}, transcript),
    export_html: exportAs("html"),
    export_markdown: exportAs("markdown"),
  };
}
