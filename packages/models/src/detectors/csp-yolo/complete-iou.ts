import type { Tensor } from '@det/core';

/** Keeps the ratios of empty boxes finite. */
const tiny = 1e-7;

/** The x1, y1, x2 and y2 of boxes […, 4], each as […]. */
export const edgesOf = (boxes: Tensor): Tensor[] =>
  [0, 1, 2, 3].map((at) => boxes.slice(-1, at, at + 1).reshape(boxes.shape.slice(0, -1)));

/** atan(width / height) − π/4, by formula 4.4.47 of Abramowitz and Stegun, good to 10⁻⁵. */
function slantOf(width: Tensor, height: Tensor): Tensor {
  const t = width.sub(height).div(width.add(height));
  return [-0.085133, 0.180141, -0.3302995, 0.999866]
    .reduce((sum, term) => sum.mul(t.square()).add(term), t.mul(0).add(0.0208351))
    .mul(t);
}

function measure(boxes: Tensor) {
  const [x1, y1, x2, y2] = edgesOf(boxes);
  const [width, height] = [x2.sub(x1).maximum(tiny), y2.sub(y1).maximum(tiny)];
  return { starts: [x1, y1], ends: [x2, y2], area: width.mul(height), slant: slantOf(width, height) };
}

/**
 * Complete IoU (Zheng et al., 2020): the IoU of each pair of boxes […, 4], less a penalty for the distance between
 * their centres and one for unlike shapes, as […]. The boxes broadcast, and a pair costs one number of memory.
 */
export function completeIou(first: Tensor, second: Tensor): Tensor {
  const [a, b] = [measure(first), measure(second)];
  const [across, down] = [0, 1].map((axis) => {
    const [startA, startB, endA, endB] = [a.starts[axis], b.starts[axis], a.ends[axis], b.ends[axis]];
    return {
      shared: endA.minimum(endB).sub(startA.maximum(startB)).relu(),
      hull: endA.maximum(endB).sub(startA.minimum(startB)).square(),
      apart: startA.add(endA).mul(0.5).sub(startB.add(endB).mul(0.5)).square(),
    };
  });
  const shared = across.shared.mul(down.shared);
  const iou = shared.div(a.area.add(b.area).sub(shared).add(tiny));
  const distance = across.apart.add(down.apart).div(across.hull.add(down.hull).add(tiny));
  const shape = a.slant
    .sub(b.slant)
    .square()
    .mul(4 / Math.PI ** 2);
  const tradeOff = shape.div(shape.sub(iou).add(1).maximum(tiny)).detach();
  return iou.sub(distance).sub(shape.mul(tradeOff));
}
