import { concat } from '../graph/layout.ts';
import type { Tensor } from '../graph/tensor.ts';

// Boxes are […, 4]: x1, y1, x2, y2 in continuous pixels. Points and sizes are […, 2]: x, then y.

export const topLeft = (boxes: Tensor): Tensor => boxes.slice(-1, 0, 2);
export const bottomRight = (boxes: Tensor): Tensor => boxes.slice(-1, 2, 4);

/** […, 4] → […, 2]: the width, then the height. */
export const boxSizes = (boxes: Tensor): Tensor => bottomRight(boxes).sub(topLeft(boxes));

/** […, 4] → […, 2] */
export const boxCentres = (boxes: Tensor): Tensor => topLeft(boxes).add(boxSizes(boxes).mul(0.5));

/** `centres` and `sizes` […, 2] give […, 4]. */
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

/** Keeps the ratios of empty boxes finite. */
const leastArea = 1e-12;

const edgeOf = (boxes: Tensor, edge: number): Tensor =>
  boxes.slice(-1, edge, edge + 1).reshape(boxes.shape.slice(0, -1));

function overlapOf(a: Tensor, b: Tensor): { iou: Tensor; union: Tensor } {
  // Axis by axis, so that all pairs take one elementwise kernel, and no box is stored for each.
  const [width, height] = [0, 1].map((axis) => {
    const start = edgeOf(a, axis).maximum(edgeOf(b, axis));
    const end = edgeOf(a, axis + 2).minimum(edgeOf(b, axis + 2));
    return end.maximum(start).sub(start);
  });
  const shared = width.mul(height);
  const union = boxAreas(a).add(boxAreas(b)).sub(shared);
  return { iou: shared.div(union.maximum(leastArea)), union };
}

/** The intersection over union of each pair, as […]. The two sets of boxes broadcast. */
export const boxIou = (a: Tensor, b: Tensor): Tensor => overlapOf(a, b).iou;

/** As `boxIou`, less the share of the smallest box around a pair that neither covers. It lies between −1 and 1. */
export function generalisedIou(a: Tensor, b: Tensor): Tensor {
  const { iou, union } = overlapOf(a, b);
  const hull = boxAreas(concat([topLeft(a).minimum(topLeft(b)), bottomRight(a).maximum(bottomRight(b))], -1));
  return iou.sub(hull.sub(union).div(hull.maximum(leastArea)));
}

/** Clips `boxes` [N, count, 4] to their images, whose `sizes` are [N, 2]. */
export const clipBoxes = (boxes: Tensor, sizes: Tensor): Tensor =>
  boxes.clamp(0, concat([sizes, sizes], 1).unsqueeze(1));
