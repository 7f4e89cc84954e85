import { type Box, encodeRle, type ImageSize, type Rle, SpanWriter } from '@det/core/portable';

/** torchvision lays a mask, with a border of one cell, over whole pixels, of which it includes the last. */
function snapToPixels({ x1, y1, x2, y2 }: Box, side: number): Box {
  const snap = (from: number, to: number): [number, number] => {
    const cell = (to - from) / side;
    const [first, end] = [Math.trunc(from - cell), Math.trunc(to + cell) + 1];
    const border = (end - first) / (side + 2);
    return [first + border, end - border];
  };
  const [[left, right], [top, bottom]] = [snap(x1, x2), snap(y1, y2)];
  return { x1: left, y1: top, x2: right, y2: bottom };
}

/**
 * Stretches `probabilities`, `side` rows of `side`, over a box of an image. The mask is the pixels at whose centre
 * bilinear interpolation exceeds 0.5. With `snapped`, the box is first moved as torchvision moves it.
 *
 * Down a column, the interpolation is linear between the cells' centres. Its crossings of 0.5 are solved for, so
 * the cost grows with the box's width and no pixel is visited.
 */
export function pasteMask(
  probabilities: ArrayLike<number>,
  side: number,
  box: Box,
  image: ImageSize,
  snapped = false,
): Rle {
  const { x1, y1, x2, y2 } = snapped ? snapToPixels(box, side) : box;
  const [cellWidth, cellHeight] = [(x2 - x1) / side, (y2 - y1) / side];
  const writer = new SpanWriter();
  const end = cellWidth > 0 && cellHeight > 0 ? Math.min(Math.ceil(x2), image.width) : 0;
  for (let x = Math.max(Math.floor(x1), 0); x < end; x++) {
    const across = (x + 0.5 - x1) / cellWidth - 0.5;
    const west = Math.floor(across);
    // Beyond the grid, the probability is 0.
    const westShare = west >= 0 && west < side ? 1 - (across - west) : 0;
    const eastShare = west >= -1 && west < side - 1 ? across - west : 0;
    let above = -0.5;
    for (let row = 0; row <= side; row++) {
      let excess = -0.5;
      if (row < side && westShare > 0) excess += westShare * probabilities[row * side + west];
      if (row < side && eastShare > 0) excess += eastShare * probabilities[row * side + west + 1];
      if (excess > 0 !== above > 0) {
        const crossing = y1 + (row - 0.5 + above / (above - excess)) * cellHeight;
        const y = excess > 0 ? Math.floor(crossing + 0.5) : Math.ceil(crossing - 0.5);
        writer.toggle(x * image.height + Math.min(Math.max(y, 0), image.height));
      }
      above = excess;
    }
  }
  return encodeRle(writer.finish(), image);
}
