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

  finish(): Spans {
    return this.#edges.subarray(0, this.#length);
  }
}

/** Calls `visit` with each count of COCO's compressed text. */
function readCounts(text: string, visit: (count: number) => void): void {
  let [beforeLast, last] = [0, 0];
  for (let at = 0, index = 0; at < text.length; index++) {
    let count = 0;
    let unit = 1;
    let digit: number;
    do {
      digit = text.charCodeAt(at++) - firstCharacter;
      if (!(digit >= 0 && digit < 2 * digitBase)) throw new Error("the mask's counts are not in COCO's code");
      count += (digit & (digitBase - 1)) * unit;
      unit *= digitBase;
    } while (digit >= digitBase);
    if (digit & signBit) count -= unit;
    // From the fourth on, a count is the difference from the previous run of its kind.
    if (index > 2) count += beforeLast;
    beforeLast = last;
    last = count;
    visit(count);
  }
}

/** Calls `visit` with the start and the end of each run of ones, and checks that the runs fill the mask. */
function readRuns(
  counts: string | readonly number[],
  size: ImageSize,
  visit: (start: number, end: number) => void,
): void {
  const pixels = pixelCount(size);
  let position = 0;
  let isOn = false;
  const step = (count: number): void => {
    if (!(Number.isInteger(count) && count >= 0)) throw new Error(`the mask has a run of ${count} pixels`);
    if (isOn) visit(position, position + count);
    position += count;
    isOn = !isOn;
  };
  if (typeof counts === 'string') readCounts(counts, step);
  else counts.forEach(step);
  if (position !== pixels) {
    throw new Error(
      `the mask's runs cover ${position} pixels, but ${size.width}×${size.height} is ${pixels}`,
    );
  }
}

/** The spans of either of COCO's forms of RLE: its compressed text, or a list of counts. */
export function decodeRle({
  size,
  counts,
}: {
  size: Rle['size'];
  counts: string | readonly number[];
}): Spans {
  const writer = new SpanWriter(counts.length);
  readRuns(counts, { height: size[0], width: size[1] }, (start, end) => {
    writer.toggle(start);
    writer.toggle(end);
  });
  return writer.finish();
}

/** How many pixels are set. It is an error if the counts do not fit the size. */
export function maskArea(mask: Rle): number {
  let area = 0;
  readRuns(mask.counts, maskSize(mask), (start, end) => {
    area += end - start;
  });
  return area;
}

/** The same text as pycocotools writes. */
export function encodeRle(spans: Spans, size: ImageSize): Rle {
  const pixels = pixelCount(size);
  const runs = spans.at(-1) === pixels ? spans.length : spans.length + 1;
  const lengthOf = (run: number): number =>
    (run < spans.length ? spans[run] : pixels) - (run > 0 ? spans[run - 1] : 0);
  const text = Buffer.allocUnsafe(7 * runs);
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
  return { size: [size.height, size.width], counts: text.toString('latin1', 0, length) };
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
