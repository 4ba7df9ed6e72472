// What every runtime but Bun gets in place of index.ts. The names are here because Node checks an import's names before
// it runs any code, and would otherwise complain of a missing export.

export let Agent,
  App,
  FileStore,
  MemoryStore,
  Models,
  Session,
  commitCompaction,
  convertToLlm,
  createTools,
  fauxProvider,
  localOperations,
  memoryOperations,
  newHeader,
  notice,
  planCompaction,
  textOf,
  textResult,
  toolCallsOf,
  userMessage;

throw new Error("pith needs Bun: its library is TypeScript that uses Bun's APIs. Run your program with `bun`.");
