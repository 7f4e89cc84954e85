import type { Tensor } from '../graph/tensor.ts';
import { concat } from '../ops/layout.ts';

// Boxes are […, 4]: x1, y1, x2, y2 in continuous pixels. Points and sizes are […, 2]: x, then y.

export const topLeft = (boxes: Tensor): Tensor => boxes.slice(-1, 0, 2);
export const bottomRight = (boxes: Tensor): Tensor => boxes.slice(-1, 2, 4);
export const boxSizes = (boxes: Tensor): Tensor => bottomRight(boxes).sub(topLeft(boxes));
export const boxCentres = (boxes: Tensor): Tensor => topLeft(boxes).add(boxSizes(boxes).mul(0.5));

export function boxesFromCentres(centres: Tensor, sizes: Tensor): Tensor {
  const half = sizes.mul(0.5);
  return concat([centres.sub(half), centres.add(half)], -1);
}

function combineSides(boxes: Tensor, combine: (width: Tensor, height: Tensor) => Tensor): Tensor {
  const sizes = boxSizes(boxes);
  return combine(sizes.slice(-1, 0, 1), sizes.slice(-1, 1, 2)).reshape(boxes.shape.slice(0, -1));
}

/** […, 4] → […] */
export const boxAreas = (boxes: Tensor): Tensor => combineSides(boxes, (width, height) => width.mul(height));

/** […, 4] → […] */
export const shorterSides = (boxes: Tensor): Tensor =>
  combineSides(boxes, (width, height) => width.minimum(height));

/** The intersection over union of each pair, as […]. The two sets of boxes broadcast. */
export function boxIou(a: Tensor, b: Tensor): Tensor {
  const start = topLeft(a).maximum(topLeft(b));
  const shared = boxAreas(concat([start, bottomRight(a).minimum(bottomRight(b)).maximum(start)], -1));
  return shared.div(boxAreas(a).add(boxAreas(b)).sub(shared).maximum(1e-12));
}

/** Clips `boxes` [N, count, 4] to their images, whose `sizes` are [N, 2]. */
export const clipBoxes = (boxes: Tensor, sizes: Tensor): Tensor =>
  boxes.clamp(0, concat([sizes, sizes], 1).unsqueeze(1));
