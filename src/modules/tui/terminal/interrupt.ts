// Outside raw mode, Ctrl+C is a signal, which would otherwise end the program.

/** Makes `listener` the only one for SIGINT. Returns the function that puts the others back. */
export function takeOverInterrupt(listener: () => void): () => void {
  const others = process.listeners("SIGINT");
  process.removeAllListeners("SIGINT").on("SIGINT", listener);
  return () => {
    for (const other of others) process.on("SIGINT", other);
    process.off("SIGINT", listener);
  };
}
