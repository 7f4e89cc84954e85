import {
  DetError,
  forEachColumnRun,
  maskArea,
  mergeMasks,
  type Rle,
  type Segmentation,
  type Spans,
  toSpans,
} from '@det/core/portable';
import type { Field } from './field.ts';
import { pasteMask } from './paste.ts';

/** Of a mask's pixels, and at least a few on its edge. */
const tolerance = { share: 0.02, least: 4 };
const opacity = 115;

export const maskField: Field<Rle> = {
  name: 'mask',
  output: 'masks',
  mirror({ data, shape }) {
    const [side] = shape;
    return { shape, data: data.map((_, at) => data[at + side - 1 - 2 * (at % side)]) };
  },
  decode: ({ data, shape: [side] }, box, image, { snapsMasks }) =>
    pasteMask(data, side, box, image, snapsMasks),
  merge: mergeMasks,
  isSame(a, b) {
    const [either, both] = [false, true].map((intersect) => maskArea(mergeMasks([a, b], { intersect })));
    return either - both <= Math.max(tolerance.share * either, tolerance.least);
  },
  draw(mask: Segmentation, { image, fill }) {
    let spans: Spans;
    try {
      spans = toSpans(mask, image);
    } catch (cause) {
      const remedy = 'Draw it on the image that it was found in';
      throw new DetError('bad-option', `Cannot draw a mask: ${(cause as Error).message}. ${remedy}.`, {
        cause,
      });
    }
    forEachColumnRun(spans, image.height, (x, y1, y2) => fill({ x1: x, y1, x2: x + 1, y2 }, opacity));
  },
};
