import type { Box } from '../boxes/box.ts';
import { decodeRle, encodeRle, maskArea, maskSize, runsOf, type Spans, SpanWriter } from './rle.ts';
import { isRle, type Rle, type Segmentation } from './segmentation.ts';

/** The pixels that at least `least` of the masks cover. */
export function mergeSpans(masks: readonly Spans[], least = 1): Spans {
  if (masks.length === 1 && least === 1) return masks[0];
  const count = masks.reduce((sum, spans) => sum + spans.length / 2, 0);
  const [starts, ends] = [new Uint32Array(count), new Uint32Array(count)];
  let run = 0;
  for (const spans of masks) {
    for (let at = 0; at < spans.length; at += 2, run++) {
      starts[run] = spans[at];
      ends[run] = spans[at + 1];
    }
  }
  starts.sort();
  ends.sort();
  const writer = new SpanWriter(2 * count);
  // The runs that have started and not ended are the masks that cover a place.
  for (let started = 0, ended = 0; ended < count; ) {
    if (started < count && starts[started] < ends[ended]) {
      if (++started - ended === least) writer.toggle(starts[started - 1]);
    } else if (started - ended++ === least) writer.toggle(ends[ended - 1]);
  }
  return writer.finish();
}

/** How many pixels two masks of one size share. */
export function sharedArea(a: Spans, b: Spans): number {
  if (a[0] >= b[b.length - 1] || b[0] >= a[a.length - 1]) return 0;
  let area = 0;
  for (let inA = 0, inB = 0; inA < a.length && inB < b.length; ) {
    area += Math.max(0, Math.min(a[inA + 1], b[inB + 1]) - Math.max(a[inA], b[inB]));
    if (a[inA + 1] < b[inB + 1]) inA += 2;
    else inB += 2;
  }
  return area;
}

function checkSizes(operation: string, masks: readonly Rle[]): void {
  const sizes = [...new Set(masks.map(({ size: [height, width] }) => `${width}×${height}`))];
  if (sizes.length === 1) return;
  throw new Error(`${operation}: expected masks of one size, but received ${sizes.join(' and ') || 'none'}`);
}

/** The union of masks of one size, or their intersection. */
export function mergeMasks(masks: readonly Rle[], { intersect = false } = {}): Rle {
  checkSizes('mergeMasks', masks);
  return encodeRle(mergeSpans(masks.map(decodeRle), intersect ? masks.length : 1), maskSize(masks[0]));
}

/** Intersection over union of two masks of one size. It is 0 when both are empty. */
export function maskIou(a: Rle, b: Rle): number {
  checkSizes('maskIou', [a, b]);
  const shared = sharedArea(decodeRle(a), decodeRle(b));
  return shared && shared / (maskArea(a) + maskArea(b) - shared);
}

/** The smallest box around a mask's pixels, or around polygons' corners. It is all zeros for an empty one. */
export function maskBox(segmentation: Segmentation): Box {
  const box = { x1: Infinity, y1: Infinity, x2: -Infinity, y2: -Infinity };
  const include = (x: number, y: number): void => {
    box.x1 = Math.min(box.x1, x);
    box.y1 = Math.min(box.y1, y);
    box.x2 = Math.max(box.x2, x);
    box.y2 = Math.max(box.y2, y);
  };
  if (isRle(segmentation)) {
    const { runs, length } = runsOf(segmentation);
    const [height] = segmentation.size;
    for (let run = 1, end = 0; run < length; run += 2) {
      const start = end + runs[run - 1];
      end = start + runs[run];
      if (end === start) continue;
      const x = Math.floor(start / height);
      // A run that goes on into the next column touches both the bottom and the top.
      const wraps = end > (x + 1) * height;
      include(x, wraps ? 0 : start - x * height);
      include(wraps ? Math.ceil(end / height) : x + 1, wraps ? height : end - x * height);
    }
  } else {
    for (const part of segmentation)
      for (let at = 0; at < part.length; at += 2) include(part[at], part[at + 1]);
  }
  return box.x1 <= box.x2 ? box : { x1: 0, y1: 0, x2: 0, y2: 0 };
}
