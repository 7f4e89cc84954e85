import { arange, boxCentres, boxSizes, gather, scatterAdd, type Tensor, topK, where } from '@det/core';

/** The overlap that a box should keep when its corners move by the radius. */
const minOverlap = 0.7;

/**
 * Sizes […, 2] → radii […, 1], both in whole cells. It is the rule of the authors' code: the least of its three
 * cases, which is always this one. That leaves out the quadratic's divisor, and so gives wider peaks than the
 * overlap alone would.
 */
function radiiOf(sizes: Tensor): Tensor {
  const [width, height] = [0, 1].map((axis) => sizes.slice(-1, axis, axis + 1));
  const linear = width.add(height).mul(minOverlap);
  const constant = width.mul(height).mul(4 * minOverlap * (1 - minOverlap));
  return linear.square().add(constant).sqrt().sub(linear).floor();
}

/**
 * The greatest of the `rows` [N, G, width] of each class, as [N, classCount, width], and 0 for a class with none.
 * `classes` i32 [N, G] is sorted, with −1 last. Neighbours of one class merge in rounds, each of which halves the
 * rows, so nothing takes room for every object in every class.
 */
function maxByClass(rows: Tensor, classes: Tensor, classCount: number): Tensor {
  const [, count] = classes.shape;
  const isEarlier = arange(count).less(arange(count).unsqueeze(1));
  const ranks = classes.unsqueeze(2).equal(classes.unsqueeze(1)).mul(isEarlier).sum(2).cast('i32');
  let left = { rows, classes, ranks };
  for (let merged = 1; merged < count; merged *= 2) {
    const length = left.classes.shape[1];
    const halved = left.ranks.div(2);
    const isKept = halved.mul(2).equal(left.ranks).mul(left.classes.greaterEqual(0));
    // At most one row of each class has no partner.
    const kept = topK(isKept, Math.min(length, Math.floor((length + classCount) / 2)), 0);
    const keptClasses = gather(left.classes, kept);
    const partners = where(gather(left.classes, kept.add(1)).equal(keptClasses), kept.add(1), -1);
    left = {
      rows: gather(left.rows, kept).maximum(gather(left.rows, partners)),
      classes: keptClasses,
      ranks: gather(halved, kept),
    };
  }
  return scatterAdd(left.rows, left.classes, classCount);
}

/**
 * The target for a heat map of `shape` [N, rows, columns, classes]: a Gaussian of height 1 on the cell of each
 * object's centre, and the greater where two of a class meet. `boxes` [N, G, 4] are in cells, and negative `labels`
 * i32 [N, G] draw nothing.
 */
export function drawHeatMap(boxes: Tensor, labels: Tensor, shape: readonly number[]): Tensor {
  const [batch, rows, columns, classCount] = shape;
  const [, count] = labels.shape;
  const byClass = topK(labels.cast('f32'), count, -1);
  const sorted = gather(boxes, byClass);
  const centres = boxCentres(sorted).floor();
  const radii = radiiOf(boxSizes(sorted).neg().floor().neg());
  const deviations = radii.mul(2).add(1).div(6);
  const [across, down] = [columns, rows].map((length, axis) => {
    const distances = arange(length)
      .cast('f32')
      .sub(centres.slice(2, axis, axis + 1));
    return where(distances.abs().lessEqual(radii), distances.div(deviations).square().mul(-0.5).exp(), 0);
  });
  const gaussians = down.unsqueeze(3).mul(across.unsqueeze(2)).reshape([batch, count, -1]);
  return maxByClass(gaussians, gather(labels, byClass), classCount)
    .reshape([batch, classCount, rows, columns])
    .transpose([0, 2, 3, 1]);
}
