import type { Box, Pixels } from '@det/core';
import { visiblePart } from './captions.ts';

/** A box keeps only the mean colours of at most this many cells each way, so no sharpening can bring it back. */
const mostCells = 4;
/** In pixels. */
const leastCellSide = 8;

/** For each of `length` pixels: the cell that it lies in, and the two whose middles it lies between. */
function axisOf(length: number) {
  const cells = Math.max(1, Math.min(mostCells, Math.floor(length / leastCellSide)));
  const pixels = Array.from({ length }, (_, at) => {
    const position = ((at + 0.5) * cells) / length;
    const between = Math.max(0, Math.min(position - 0.5, cells - 1));
    const before = Math.floor(between);
    return { cell: Math.floor(position), before, after: Math.ceil(between), share: between - before };
  });
  return { cells, pixels };
}

/** Replaces the pixels of a box, in place, by a smooth blend of a few mean colours. */
export function blurBox(picture: Pixels, box: Box): void {
  const { x1, y1, x2, y2 } = visiblePart(box, picture);
  if (!(x1 < x2 && y1 < y2)) return;
  const { data, width } = picture;
  const across = axisOf(x2 - x1);
  const down = axisOf(y2 - y1);
  // Red, green, blue and the number of pixels of each cell.
  const sums = Array.from({ length: down.cells }, () => new Float64Array(4 * across.cells));
  for (const [y, row] of down.pixels.entries()) {
    const cells = sums[row.cell];
    let at = 3 * ((y1 + y) * width + x1);
    for (const { cell } of across.pixels) {
      for (let channel = 0; channel < 3; channel++) cells[4 * cell + channel] += data[at++];
      cells[4 * cell + 3]++;
    }
  }
  const means = sums.map((cells) => cells.map((sum, at) => sum / cells[at | 3]));
  const line = new Float64Array(4 * across.cells);
  for (const [y, row] of down.pixels.entries()) {
    for (let at = 0; at < line.length; at++)
      line[at] = means[row.before][at] * (1 - row.share) + means[row.after][at] * row.share;
    let at = 3 * ((y1 + y) * width + x1);
    for (const { before, after, share } of across.pixels) {
      for (let channel = 0; channel < 3; channel++)
        data[at++] = line[4 * before + channel] * (1 - share) + line[4 * after + channel] * share + 0.5;
    }
  }
}
