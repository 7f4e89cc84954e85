// The server's page loads this file as it is, so it may import only types.
import type { ImageSize } from '../image/load.ts';
import type { Rle } from './segmentation.ts';

/**
 * A mask as the start and the end of each run of ones, in rising order. Pixel x, y has the position
 * x · height + y, and an end is the position after its run.
 */
export type Spans = Uint32Array;

/** Positions are 32 bits wide. */
const maxPixels = 2 ** 32 - 1;

// A count is written five bits a character, lowest first, in two's complement.
const firstCharacter = 48;
const digitBase = 32;
const signBit = 16;

export const maskSize = ({ size: [height, width] }: Rle): ImageSize => ({ width, height });

/** How many pixels a mask of this size has. It is an error if there can be no such mask. */
export function pixelCount({ width, height }: ImageSize): number {
  const isSide = (side: number): boolean => Number.isInteger(side) && side > 0;
  if (isSide(width) && isSide(height) && width * height <= maxPixels) return width * height;
  throw new Error(`a mask needs whole, positive sides and under 2³² pixels, but is ${width}×${height}`);
}

/** Gathers the places where a mask turns on or off, in rising order. Two at one place cancel. */
export class SpanWriter {
  #edges: Uint32Array;
  #length = 0;

  constructor(expected = 64) {
    this.#edges = new Uint32Array(expected);
  }

  toggle(position: number): void {
    if (this.#length > 0 && this.#edges[this.#length - 1] === position) {
      this.#length--;
      return;
    }
    if (this.#length === this.#edges.length) {
      const grown = new Uint32Array(2 * this.#length + 2);
      grown.set(this.#edges);
      this.#edges = grown;
    }
    this.#edges[this.#length++] = position;
  }

  /** Starts another mask in the memory of the last, which spoils its spans. */
  restart(): void {
    this.#length = 0;
  }

  finish(): Spans {
    return this.#edges.subarray(0, this.#length);
  }
}

/** Scoring decodes millions of masks, and allocating for each would take longer than decoding it. */
const sharedCounts = new Float64Array(2 ** 14);

/** Writes the counts of COCO's compressed text into `counts`, and gives their number. */
function readText(text: string, counts: Float64Array): number {
  let length = 0;
  let count = 0;
  let unit = 1;
  for (let at = 0; at < text.length; at++) {
    const digit = text.charCodeAt(at) - firstCharacter;
    if (digit < 0 || digit >= 2 * digitBase || (digit >= digitBase && at === text.length - 1)) {
      throw new Error("the mask's counts are not in COCO's code");
    }
    if (digit >= digitBase) {
      count += (digit - digitBase) * unit;
      unit *= digitBase;
      continue;
    }
    count += (digit - 2 * (digit & signBit)) * unit;
    // From the fourth on, a count is the difference from the previous run of its kind.
    counts[length] = length > 2 ? count + counts[length - 2] : count;
    length++;
    count = 0;
    unit = 1;
  }
  return length;
}

/** Either of COCO's forms of RLE: its compressed text, or a list of counts. */
interface AnyRle {
  size: Rle['size'];
  counts: string | readonly number[];
}

/** The lengths of a mask's runs, checked against its size. They last until the next call. */
export function runsOf({ size: [height, width], counts }: AnyRle): { runs: Float64Array; length: number } {
  const pixels = pixelCount({ width, height });
  const runs = counts.length <= sharedCounts.length ? sharedCounts : new Float64Array(counts.length);
  if (typeof counts !== 'string') runs.set(counts);
  const length = typeof counts === 'string' ? readText(counts, runs) : counts.length;
  let covered = 0;
  for (let run = 0; run < length; run++) {
    if (runs[run] >>> 0 !== runs[run]) throw new Error(`the mask has a run of ${runs[run]} pixels`);
    covered += runs[run];
  }
  if (covered === pixels) return { runs, length };
  throw new Error(`the mask's runs cover ${covered} pixels, but ${width}×${height} is ${pixels}`);
}

/** It is an error if the counts do not fit the size. */
export function decodeRle(mask: AnyRle): Spans {
  return decodeWith(new SpanWriter(mask.counts.length), mask);
}

/** `decodeRle` into the memory of `writer`, where the spans last until its next use. */
export function decodeWith(writer: SpanWriter, mask: AnyRle): Spans {
  const { runs, length } = runsOf(mask);
  writer.restart();
  for (let run = 0, position = 0; run < length - (length % 2); run++) {
    position += runs[run];
    writer.toggle(position);
  }
  return writer.finish();
}

/** How many pixels are set. It is an error if the counts do not fit the size. */
export function maskArea(mask: Rle): number {
  const { runs, length } = runsOf(mask);
  let area = 0;
  for (let run = 1; run < length; run += 2) area += runs[run];
  return area;
}

const decoder = new TextDecoder();

/** The same text as pycocotools writes. */
export function encodeRle(spans: Spans, size: ImageSize): Rle {
  const pixels = pixelCount(size);
  const runs = spans.at(-1) === pixels ? spans.length : spans.length + 1;
  const lengthOf = (run: number): number =>
    (run < spans.length ? spans[run] : pixels) - (run > 0 ? spans[run - 1] : 0);
  const text = new Uint8Array(7 * runs);
  let length = 0;
  for (let run = 0; run < runs; run++) {
    let rest = lengthOf(run) - (run > 2 ? lengthOf(run - 2) : 0);
    for (let isLast = false; !isLast; ) {
      const digit = rest & (digitBase - 1);
      rest = (rest - digit) / digitBase;
      isLast = rest === (digit & signBit ? -1 : 0);
      text[length++] = firstCharacter + digit + (isLast ? 0 : digitBase);
    }
  }
  return { size: [size.height, size.width], counts: decoder.decode(text.subarray(0, length)) };
}

/** Calls `visit` for each run of ones within a column, from left to right and then downwards. `bottom` is past it. */
export function forEachColumnRun(
  spans: Spans,
  height: number,
  visit: (x: number, top: number, bottom: number) => void,
): void {
  for (let at = 0; at < spans.length; at += 2) {
    const [start, end] = [spans[at], spans[at + 1]];
    for (let x = Math.floor(start / height); x * height < end; x++) {
      visit(x, Math.max(start - x * height, 0), Math.min(end - x * height, height));
    }
  }
}
