import type { Readable } from 'node:stream';

/** Takes lines and runs of bytes from a child's pipe. It reads only when asked, which holds the child back. */
export class PipeReader {
  readonly #chunks: AsyncIterator<Buffer>;
  #rest: Buffer = Buffer.alloc(0);

  constructor(pipe: Readable) {
    // When a child exits, Node discards what is left in the pipes that have no listener.
    pipe.on('readable', () => {});
    this.#chunks = pipe[Symbol.asyncIterator]();
  }

  /** `count` bytes in memory of their own, or nothing if the pipe ends first. */
  async bytes(count: number): Promise<Uint8Array | undefined> {
    const bytes = Buffer.allocUnsafeSlow(count);
    for (let filled = 0; filled < count; ) {
      if (this.#rest.length === 0 && !(await this.#readMore())) return undefined;
      const copied = this.#rest.copy(bytes, filled);
      this.#rest = this.#rest.subarray(copied);
      filled += copied;
    }
    return new Uint8Array(bytes.buffer);
  }

  /** The next whole line, or nothing if the pipe ends first. */
  async line(): Promise<string | undefined> {
    while (!this.#rest.includes('\n')) if (!(await this.#readMore())) return undefined;
    const end = this.#rest.indexOf('\n');
    const line = this.#rest.toString('latin1', 0, end);
    this.#rest = this.#rest.subarray(end + 1);
    return line;
  }

  async skipRest(): Promise<void> {
    while (!(await this.#chunks.next()).done);
  }

  async #readMore(): Promise<boolean> {
    const { done, value } = await this.#chunks.next();
    if (!done) this.#rest = this.#rest.length > 0 ? Buffer.concat([this.#rest, value]) : value;
    return !done;
  }
}
