import { concat } from '../graph/layout.ts';
import type { Tensor } from '../graph/tensor.ts';
import { boxCentres, boxesFromCentres, boxSizes } from './geometry.ts';

/** Keeps a wild prediction from overflowing: a box grows at most from 16 to 1,000 pixels. */
const maxLogScale = Math.log(1000 / 16);

/** R-CNN's coding of a box against a reference: the centre's shift in reference sizes, and the log of the scale. */
export class BoxCoder {
  /** The weights multiply the two kinds of target, to bring their variance near 1. */
  constructor(
    readonly centreWeight = 1,
    readonly sizeWeight = 1,
  ) {}

  /** Boxes and references […, 4] give deltas […, 4]. */
  encode(boxes: Tensor, references: Tensor): Tensor {
    const sizes = boxSizes(references);
    const shift = boxCentres(boxes).sub(boxCentres(references)).div(sizes);
    return concat([shift.mul(this.centreWeight), boxSizes(boxes).div(sizes).log().mul(this.sizeWeight)], -1);
  }

  /** Deltas and references […, 4] give boxes […, 4]. */
  decode(deltas: Tensor, references: Tensor): Tensor {
    const sizes = boxSizes(references);
    const centres = deltas.slice(-1, 0, 2).div(this.centreWeight).mul(sizes).add(boxCentres(references));
    return boxesFromCentres(
      centres,
      deltas.slice(-1, 2, 4).div(this.sizeWeight).minimum(maxLogScale).exp().mul(sizes),
    );
  }
}
