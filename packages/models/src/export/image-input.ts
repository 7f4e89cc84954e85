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
import { fitInside } from './resized-size.ts';

/** A size of 4,096 at a stride of 8 has 1,023. */
const maxCanvases = 1024;
/** Above any canvas's width. */
const keyBase = 2 ** 15;

export interface ImageEntry {
  /** u8 [height, width, 3] */
  input: Input;
  /** f32 [4]: the image's height and width, and then those that it is resized to. */
  sides: Expression;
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

/** The number among `canvases` of the one that has this height and width. */
function numberOf(canvas: Expression, canvases: readonly ImageSize[]): Expression {
  const keys = integers(canvases.map(({ width, height }) => height * keyBase + width));
  const key = operation('ReduceSum', [operation('Mul', [canvas, integers([keyBase, 1])])]);
  // In integers, this stays on the CPU. As an `ArgMax` of floats, it came out wrong in onnxruntime-web's JSEP provider.
  const own = operation('Where', [
    operation('Equal', [keys, key]),
    integers([...canvases.keys()]),
    scalar('i64', 0),
  ]);
  return operation('ReduceMax', [own], { keepdims: 0 });
}

const asList = ({ width, height }: ImageSize): Expression => integers([height, width]);

const after = (first: number[], list: Expression): Expression =>
  operation('Concat', [integers(first), list], { axis: 0 });

/** The image input of a file, which takes any size unless `imageSize` is given. */
export function enterImage(preprocessing: Preprocessing, stride: number, imageSize?: ImageSize): ImageEntry {
  const { mean, deviation, antialias, fit } = preprocessing;
  const shape = [imageSize?.height ?? 'height', imageSize?.width ?? 'width', 3];
  const input: Input = { kind: 'input', name: 'image', type: 'u8', shape };
  // TensorRT takes uint8 only as an input that is cast at once.
  const image = cast(input, 'f32');
  const original = imageSize ? asList(imageSize) : operation('Shape', [image], { end: 2 });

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

  // They are cast together, so that they reach a GPU in one copy. onnxruntime-web's JSEP provider may put a second copy
  // in the buffer of the first, before the shader that reads the first has run.
  const sides = cast(operation('Concat', [original, resized], { axis: 0 }), 'f32');

  const asBatch = (planes: Expression): Expression => operation('Unsqueeze', [planes, integers([0])]);
  let sized: Expression = asBatch(operation('Transpose', [image], { perm: [2, 0, 1] }));
  if (!(imageSize && imageSize.width === fixed?.width && imageSize.height === fixed.height)) {
    sized = antialias
      ? asBatch(resizeSmoothly(image, sides))
      : operation('Resize', [sized, undefined, undefined, after([1, 3], resized)], { mode: 'linear' });
  }
  const ofChannels = (values: number[]): Expression => constant('f32', values, [3, 1, 1]);
  const normalised = operation('Div', [operation('Sub', [sized, ofChannels(mean)]), ofChannels(deviation)]);
  const padded = operation('Pad', [normalised, after([0, 0, 0, 0, 0, 0], margin)]);
  const canvas = operation('Add', [resized, margin]);
  return {
    input,
    sides,
    pixels: fixed ? reshape(padded, [1, 3, canvases[0].height, canvases[0].width]) : padded,
    canvases,
    selector: fixed ? undefined : numberOf(canvas, canvases),
  };
}
