import { setImmediate } from 'node:timers/promises';
import type { ImageSize } from './load.ts';

export type SampleArray =
  Uint8Array | Int8Array | Uint16Array | Int16Array | Uint32Array | Int32Array | Float32Array | Float64Array;

/** A picture's values as they are stored: `data` is `[height, width, bands]`. */
export interface Samples extends ImageSize {
  data: SampleArray;
  bands: number;
  /** How many of the first bands are shown. */
  colours: 1 | 3;
  /** The band that holds the opacity. */
  alpha?: number;
  /** Whether the colours have been multiplied by it. */
  isPremultiplied?: boolean;
  /** Whether 0 is white. */
  isInverted?: boolean;
  /** The value that marks a pixel as not measured. */
  noData?: number;
}

const pixelsPerTurn = 2 ** 18;

/** Calls `work` for each row, and gives the event loop a turn every few milliseconds. */
export async function forEachRow({ width, height }: ImageSize, work: (y: number) => void): Promise<void> {
  const rows = Math.ceil(pixelsPerTurn / width);
  for (let y = 0; y < height; y++) {
    work(y);
    if (y % rows === rows - 1) await setImmediate();
  }
}
