// Tells the model what would otherwise cost it a turn. A failed file call gets what its retry needs (retry.ts). A change
// gets a line when it did more than was meant: it broke the file's syntax, or it reached other names of the file.
// So does a page of a file that is not UTF-8 (encoding.ts).

import { isObject, type Operations, type Pith, statsOf, type Tool, textOf } from "../../core.ts";

export default function hints(pith: Pith): void {
  const explaining = (tool: Tool): Tool => ({
    ...tool,
    execute: (id, args, signal, onUpdate) =>
      Promise.try(() => tool.execute(id, args, signal, onUpdate)).catch(async (error) =>
        (await import("./retry.ts")).explainFailure(pith, error, { id, args, signal }),
      ),
  });
  for (const name of ["read", "write", "edit"]) pith.tools.wrap(name, explaining);

  pith.tools.wrap("read", (tool) => ({
    ...tool,
    async execute(id, args, signal, onUpdate) {
      const page = await tool.execute(id, args, signal, onUpdate);
      if (Object(page.details).kind !== "text" || !textOf(page.content).includes("\ufffd")) return page;
      return (await import("./encoding.ts")).withEncodingNote(page, Object(args).path, pith.tools.context.operations);
    },
  }));

  /** The files that each running call has declared, and what there is to say about each written file. */
  const declared = new Map<string, string[]>();
  const warnings = new Map<string, string>();

  const checking = (inner: Operations): Operations => ({
    ...inner,
    async writeFile(path, content) {
      const broken = await (await import("./syntax.ts")).newSyntaxError(path, content, inner);
      await inner.writeFile(path, content);
      const isLinked = (statsOf(path)?.nlink ?? 1) > 1;
      const linked = isLinked && "The file has other names (hard links), and the change shows under each.";
      warnings.set(path, [broken, linked].filter(Boolean).join(" "));
    },
  });
  pith.registerOperations("hints", checking);

  pith.on("tool_decided", ({ call, effects, verdict }) => {
    if (effects.writes && verdict.decision === "allowed") declared.set(call.id, effects.writes);
  });
  pith.on("tool_result", ({ toolCallId, content, details }) => {
    const paths = declared.get(toolCallId) ?? [];
    const warning = paths.flatMap((path) => warnings.get(path) || []).join("\n");
    declared.delete(toolCallId);
    for (const path of paths) warnings.delete(path);
    if (!warning) return undefined;
    const text = { type: "text", text: `[${warning}]` } as const;
    return { content: [...content, text], details: isObject(details) ? { ...details, warning } : details };
  });
}
