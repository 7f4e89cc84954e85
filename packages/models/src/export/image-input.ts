// What `prepareImage` and `prepareImages` do, in ONNX's operators, so that a file takes a photo's pixels as they are.

import { DetError, type ImageSize, roundUp } from '@det/core';
import {
  cast,
  constant,
  type Expression,
  type Input,
  integers,
  operation,
  reshape,
  scalar,
} from '@det/core/onnx';
import { mention } from '@det/core/wording';
import { type Preprocessing, resizedSize } from '../network/preprocessing.ts';
import { resizeSmoothly } from './antialias.ts';

/** A size of 4,096 at a stride of 8 has 1,023. */
const maxCanvases = 1024;

/** Sizes are i64 [2]: the height, then the width. */
export interface ImageEntry {
  /** u8 [height, width, 3] */
  input: Input;
  original: Expression;
  resized: Expression;
  /** [1, 3, H, W]: the normalised image on its canvas. */
  pixels: Expression;
  /** Every canvas that an image can get, and as an i64 scalar, the number of this one's. */
  canvases: ImageSize[];
  selector?: Expression;
}

/** The canvases of a detector that keeps an image's shape. */
function listCanvases({ size, shorterSide = size, fit }: Preprocessing, stride: number): ImageSize[] {
  const remedy = `Export for one size of image, with ${mention('imageSize')}.`;
  if (fit === 'shrink')
    throw new DetError('bad-option', `This model enlarges no image, so any canvas may come. ${remedy}`, {
      option: 'imageSize',
    });
  const limit = Math.min(size, shorterSide);
  const sides = (from: number, to: number): number[] =>
    Array.from({ length: (roundUp(to, stride) - roundUp(from, stride)) / stride + 1 }, (_, step) =>
      roundUp(from + step * stride, stride),
    );
  // One side reaches its limit, or by rounding stops a pixel short of it.
  const pairs = [
    ...sides(size - 1, size).flatMap((longer) => sides(1, limit).map((shorter) => [longer, shorter])),
    ...sides(limit - 1, size).flatMap((longer) =>
      sides(limit - 1, limit).map((shorter) => [longer, shorter]),
    ),
  ];
  const both = pairs.flatMap(([a, b]) => [
    { width: a, height: b },
    { width: b, height: a },
  ]);
  const canvases = [...new Map(both.map((canvas) => [`${canvas.width}×${canvas.height}`, canvas])).values()];
  if (canvases.length <= maxCanvases) return canvases;
  throw new DetError(
    'bad-option',
    `At size ${size} and stride ${stride}, images get ${canvases.length} different canvases, and a file holds at most ${maxCanvases}. ${remedy}`,
    { option: 'imageSize' },
  );
}

/** `resizedSize`, in float64 as there, since a side that should be whole rounds down to the same pixel only then. */
function fitInside(original: Expression, { size, shorterSide = size }: Preprocessing): Expression {
  const sides = cast(original, 'f64');
  const scale = operation('Min', [
    operation('Div', [scalar('f64', size), cast(operation('ReduceMax', [original]), 'f64')]),
    operation('Div', [scalar('f64', shorterSide), cast(operation('ReduceMin', [original]), 'f64')]),
  ]);
  return operation('Max', [cast(operation('Mul', [sides, scale]), 'i64'), scalar('i64', 1)]);
}

/** The number among `canvases` of the one that has this height and width. */
function numberOf(canvas: Expression, canvases: readonly ImageSize[]): Expression {
  const table = constant(
    'i64',
    canvases.flatMap(({ width, height }) => [height, width]),
    [canvases.length, 2],
  );
  const agreeing = operation('ReduceSum', [cast(operation('Equal', [table, canvas]), 'f32'), integers([1])], {
    keepdims: 0,
  });
  return operation('ArgMax', [agreeing], { keepdims: 0 });
}

const asList = ({ width, height }: ImageSize): Expression => integers([height, width]);

const after = (first: number[], list: Expression): Expression =>
  operation('Concat', [integers(first), list], { axis: 0 });

/** The image input of a file, which takes any size unless `imageSize` is given. */
export function enterImage(preprocessing: Preprocessing, stride: number, imageSize?: ImageSize): ImageEntry {
  const { mean, deviation, antialias, fit } = preprocessing;
  const shape = [imageSize?.height ?? 'height', imageSize?.width ?? 'width', 3];
  const input: Input = { kind: 'input', name: 'image', type: 'u8', shape };
  const original = imageSize ? asList(imageSize) : operation('Shape', [input], { end: 2 });

  // Every image is stretched to the same size.
  const known = imageSize ?? (fit === 'stretch' ? { width: 1, height: 1 } : undefined);
  const fixed = known && resizedSize(known, preprocessing);
  const canvases = fixed
    ? [{ width: roundUp(fixed.width, stride), height: roundUp(fixed.height, stride) }]
    : listCanvases(preprocessing, stride);
  const resized = fixed ? asList(fixed) : fitInside(original, preprocessing);
  const margin = fixed
    ? asList({ width: canvases[0].width - fixed.width, height: canvases[0].height - fixed.height })
    : operation('Mod', [operation('Sub', [scalar('i64', 0), resized]), scalar('i64', stride)]);

  const asBatch = (planes: Expression): Expression => operation('Unsqueeze', [planes, integers([0])]);
  let sized: Expression = cast(asBatch(operation('Transpose', [input], { perm: [2, 0, 1] })), 'f32');
  if (!(imageSize && imageSize.width === fixed?.width && imageSize.height === fixed.height)) {
    sized = antialias
      ? asBatch(resizeSmoothly(input, original, resized))
      : operation('Resize', [sized, undefined, undefined, after([1, 3], resized)], { mode: 'linear' });
  }
  const ofChannels = (values: number[]): Expression => constant('f32', values, [3, 1, 1]);
  const normalised = operation('Div', [operation('Sub', [sized, ofChannels(mean)]), ofChannels(deviation)]);
  const padded = operation('Pad', [normalised, after([0, 0, 0, 0, 0, 0], margin)]);
  const canvas = operation('Add', [resized, margin]);
  return {
    input,
    original,
    resized,
    pixels: fixed ? reshape(padded, [1, 3, canvases[0].height, canvases[0].width]) : padded,
    canvases,
    selector: fixed ? undefined : numberOf(canvas, canvases),
  };
}
