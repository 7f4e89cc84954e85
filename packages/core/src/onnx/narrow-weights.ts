// Stores filters in fewer bits. The file widens them with `Cast` and `Mul`, which a runtime folds as it loads, so all
// arithmetic stays float32. onnxruntime would run a `DequantizeLinear` for every image, or round the maps too.
import { sizeOf } from '../graph/shape.ts';
import { type Constant, cast, contentOf, type Expression, expressionsOf, operation } from './expression.ts';

export type WeightType = 'float32' | 'float16' | 'int8';

/** The axis of each operator's second input that counts its output channels. */
const channelAxes: Readonly<Record<string, number | undefined>> = { Conv: 0, ConvTranspose: 1, MatMul: -1 };

/** Smaller layers, such as stems and depthwise ones, save little room and lose the most accuracy. */
const least = { values: 4096, ofChannel: 32 };

const largestHalf = 65_504;
const largestByte = 127;

/** The bits of the nearest float16. A significand that rounds up to 2 carries into the exponent. */
function halfBits(value: number): number {
  const size = Math.abs(value);
  const exponent = Math.max(Math.floor(Math.log2(size)), -14);
  return (value < 0 ? 0x8000 : 0) | (((exponent + 14) << 10) + Math.round(size * 2 ** (10 - exponent)));
}

function asHalves(weight: Constant): Expression {
  const floats = weight.values as Float32Array;
  if (!floats.every((value) => Math.abs(value) <= largestHalf)) return weight;
  const values = new Uint16Array(floats.length).map((_, at) => halfBits(floats[at]));
  return cast({ ...weight, type: 'f16', values }, 'f32');
}

/** Each channel has its own scale, at which its largest weight is ±127. */
function asBytes(weight: Constant, axis: number): Expression {
  const [floats, { shape }] = [weight.values as Float32Array, weight];
  const inner = sizeOf(shape.slice(axis + 1));
  const channelOf = (at: number): number => Math.floor(at / inner) % shape[axis];
  const scales = new Float32Array(shape[axis]);
  floats.forEach((value, at) => {
    scales[channelOf(at)] = Math.max(scales[channelOf(at)], Math.abs(value) / largestByte);
  });
  // A channel of zeros gives NaN, which the array stores as 0.
  const values = new Int8Array(floats.length).map((_, at) => Math.round(floats[at] / scales[channelOf(at)]));
  return operation('Mul', [
    cast({ ...weight, type: 'i8', values }, 'f32'),
    { ...weight, shape: shape.map((extent, at) => (at === axis ? extent : 1)), values: scales },
  ]);
}

/** Changes the convolutions and matrix products under `roots`, so that they read weights stored as `type`. */
export function narrowWeights(roots: readonly Expression[], type: WeightType): void {
  if (type === 'float32') return;
  const narrowed = new Map<string, Expression>();
  for (const layer of expressionsOf(roots)) {
    if (layer.kind !== 'operation') continue;
    const [weight, counted] = [layer.inputs[1], channelAxes[layer.operator]];
    if (counted === undefined || weight?.kind !== 'constant' || !weight.isWeight) continue;
    const [{ length }, axis] = [weight.values, counted < 0 ? weight.shape.length + counted : counted];
    if (length < least.values || length / weight.shape[axis] < least.ofChannel) continue;
    const key = `${axis} ${contentOf(weight)}`;
    const widened = narrowed.get(key) ?? (type === 'int8' ? asBytes(weight, axis) : asHalves(weight));
    narrowed.set(key, widened);
    layer.inputs = layer.inputs.with(1, widened);
  }
}
