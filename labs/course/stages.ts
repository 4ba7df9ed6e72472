// The six stages. A stage's skeleton, answer and checks have the same file name in starter/, answers/ and checks/.

export interface Stage {
  number: number;
  name: string;
  title: string;
  file: string;
  /** What the learner's file must export. */
  exports: string[];
  /** The number of the stage whose file this one imports. */
  needs?: number;
}

export const STAGES: Stage[] = [
  { number: 1, name: "loop", title: "the loop", file: "1-loop.ts", exports: ["runTool", "runLoop"] },
  { number: 2, name: "queues", title: "the two queues", file: "2-queues.ts", exports: ["Agent"], needs: 1 },
  { number: 3, name: "tree", title: "the append tree", file: "3-tree.ts", exports: ["Tree"] },
  {
    number: 4,
    name: "compaction",
    title: "compaction",
    file: "4-compaction.ts",
    exports: ["buildContext", "findCut", "compact"],
  },
  { number: 5, name: "sse", title: "the SSE decoder", file: "5-sse.ts", exports: ["SseDecoder"] },
  { number: 6, name: "renderer", title: "the renderer", file: "6-renderer.ts", exports: ["Renderer"] },
];
