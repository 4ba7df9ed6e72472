// JSON Lines on standard output, for the modes that programs read.

/** Records are gathered up to this size, because a write for each delta costs more than making it. */
const BATCH_CHARS = 64 * 1024;

export class RecordWriter {
  #sink = Bun.stdout.writer();
  #batch = "";
  #flushed: Promise<void> = Promise.resolve();

  /** `onClosed` is called when the reader has gone. */
  constructor(private readonly onClosed: () => void) {}

  /** Returns a promise when enough has gathered. A sender that waits for it never outruns a slow reader. */
  write(record: object): Promise<void> | undefined {
    if (!this.#batch) setImmediate(() => this.flush());
    this.#batch += `${JSON.stringify(record)}\n`;
    return this.#batch.length > BATCH_CHARS ? this.flush() : undefined;
  }

  flush(): Promise<void> {
    this.#flushed = this.#flushed.then(() => this.#send()).catch(this.onClosed);
    return this.#flushed;
  }

  async #send(): Promise<void> {
    const batch = this.#batch;
    if (!batch) return;
    this.#batch = "";
    await Promise.all([this.#sink.write(batch), this.#sink.flush()]);
  }
}
