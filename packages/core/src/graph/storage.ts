import { addon, type DType, type HalfType, type NativeBuffer, type TypedArray } from '@det/native';
import { DetError } from '../errors/error.ts';

const arrayTypes = { f32: Float32Array, i32: Int32Array, u8: Uint8Array };

export const createArray = (dtype: DType, size: number): TypedArray => new arrayTypes[dtype](size);

const valueBytes = { f32: 4, i32: 4, u8: 1, bf16: 2, f16: 2 };

export const bytesOf = ({ dtype, size }: { dtype: DType | HalfType; size: number }): number =>
  size * valueBytes[dtype];

/** Native memory that outlives a run. It is allocated, and given its first contents, when first needed. */
export class Storage {
  /** The changes to all storages together. While it stays the same, so does every version. */
  static changes = 0;
  #version = 0;
  #isReleased = false;
  #buffer: NativeBuffer | undefined;
  #initial: (() => TypedArray | undefined) | undefined;

  /** Without first contents, the memory holds zeros. */
  constructor(
    readonly bytes: number,
    initial?: () => TypedArray | undefined,
  ) {
    this.#initial = initial;
  }

  /** Grows with each change that is queued, so that values derived from this one can follow. */
  get version(): number {
    return this.#version;
  }

  markChanged(): void {
    this.#version++;
    Storage.changes++;
  }

  get isReleased(): boolean {
    return this.#isReleased;
  }

  /** Gives up the memory for good. It is freed once the programs that read it are released too. */
  release(): void {
    if (this.#buffer) addon.releaseBuffer(this.#buffer);
    this.#isReleased = true;
  }

  get buffer(): NativeBuffer {
    if (this.#isReleased) throw new DetError('unavailable', 'The model has been disposed of. Load it again.');
    if (!this.#buffer) {
      this.#buffer = addon.createBuffer(this.bytes);
      const data = this.#initial?.();
      this.#initial = undefined;
      if (data) void addon.write(this.#buffer, data);
    }
    return this.#buffer;
  }

  /** For memory that is about to be overwritten whole. */
  skipFirstContents(): void {
    this.#initial = undefined;
  }

  /** Takes effect after the runs that are already queued. It borrows `data` until it resolves. */
  write(data: TypedArray): Promise<void> {
    this.skipFirstContents();
    this.markChanged();
    return addon.write(this.buffer, data);
  }

  read(into: TypedArray): Promise<void> {
    return addon.read(this.buffer, into);
  }
}
