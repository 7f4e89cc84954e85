import { boxCentres, boxSizes, concat, type Tensor } from '@det/core';

const halves = (x: Tensor): Tensor[] => [x.slice(-1, 0, 2), x.slice(-1, 2, 4)];

/** Codes a box as the distances from a square's centre to its left, top, right and bottom, in the square's sides. */
export const distanceCoder = {
  /** Boxes and squares […, 4] give distances […, 4]. */
  encode(boxes: Tensor, squares: Tensor): Tensor {
    const [[start, end], centres, sides] = [halves(boxes), boxCentres(squares), boxSizes(squares)];
    return concat([centres.sub(start).div(sides), end.sub(centres).div(sides)], -1);
  },

  decode(distances: Tensor, squares: Tensor): Tensor {
    const [[before, after], centres, sides] = [halves(distances), boxCentres(squares), boxSizes(squares)];
    return concat([centres.sub(before.mul(sides)), centres.add(after.mul(sides))], -1);
  },
};

/** Distances […, 4] → […, 1]: 1 at a box's centre, falling to 0 at its edges. */
export function centrenessOf(distances: Tensor): Tensor {
  const [before, after] = halves(distances);
  const ratios = before.minimum(after).div(before.maximum(after));
  return ratios
    .slice(-1, 0, 1)
    .mul(ratios.slice(-1, 1, 2))
    .sqrt();
}
