import fc from 'fast-check';
import { Tensor as OnnxTensor } from 'onnxruntime-node';
import { expect, test } from 'vitest';
import { Random } from '../random.ts';
import { type Constant, type Input, operation } from './expression.ts';
import { openSession } from './fixtures/run.ts';
import { Lowering } from './lowering.ts';
import { readOnnxMetadata } from './metadata.ts';
import { buildModel } from './model.ts';
import type { WeightType } from './narrow-weights.ts';

const side = 64;
const identity = new Float32Array(side * side).map((_, at) => Number(at % (side + 1) === 0));

/** Each layer's input and weight. On the identity, each gives its weight, with the output's channel at this stride. */
const layers = {
  MatMul: { input: [side, side], weight: [side, side], stride: 1, turns: false },
  Conv: { input: [1, side, side, 1], weight: [side, side, 1, 1], stride: side, turns: false },
  ConvTranspose: { input: [1, side, side, 1], weight: [side, side, 1, 1], stride: 1, turns: true },
};
type Layer = keyof typeof layers;

/** The weights as onnxruntime reads them from a file. */
async function storeAndRead(layer: Layer, values: Float32Array, weightType: WeightType) {
  const { input, weight, turns } = layers[layer];
  const x: Input = { kind: 'input', name: 'x', type: 'f32', shape: input };
  const stored: Constant = { kind: 'constant', type: 'f32', shape: weight, values, isWeight: true };
  const file = await buildModel(new Lowering(), {
    name: 'test',
    inputs: [x],
    outputs: [{ name: 'y', type: 'f32', shape: input }],
    cases: [[operation(layer, [x, stored])]],
    metadata: { ü: '"ß"' },
    weightType,
  });
  const session = await openSession(file);
  const { y } = await session.run({ x: new OnnxTensor('float32', identity, input) });
  await session.release();
  const read = y.data as Float32Array;
  return { file, read: turns ? read.map((_, at) => read[(at % side) * side + Math.floor(at / side)]) : read };
}

/** Channels from 2^−30 to 2^15 in size, of which the first is 0. */
function draw(layer: Layer, seed: number) {
  const random = new Random(seed);
  const sizes = Array.from({ length: side }, (_, channel) => channel && 2 ** random.between(-30, 15));
  const sizeAt = (at: number): number => sizes[Math.floor(at / layers[layer].stride) % side];
  return { sizeAt, values: identity.map((_, at) => sizeAt(at) * random.between(-1, 1)) };
}

test.each([
  ['float16', 2, (value: number) => Math.max(Math.abs(value) * 2 ** -11, 2 ** -25)],
  ['int8', 1, (_: number, channelSize: number) => (1.001 * channelSize) / 254],
] as const)('%s takes %i bytes a weight, and is off by at most half a step', (type, bytes, halfStep) =>
  fc.assert(
    fc.asyncProperty(fc.constantFrom(...(Object.keys(layers) as Layer[])), fc.nat(), async (layer, seed) => {
      const { values, sizeAt } = draw(layer, seed);
      const { file, read } = await storeAndRead(layer, values, type);
      expect(file.length).toBeLessThan(bytes * values.length + 1000);
      expect(
        values.findIndex((value, at) => !(Math.abs(read[at] - value) <= halfStep(value, sizeAt(at)))),
      ).toBe(-1);
    }),
    { seed: 1, numRuns: 15 },
  ),
);

test("a layer with a weight past float16's range stays float32", async () => {
  const values = draw('MatMul', 1).values.with(5, 70_000);
  const { read } = await storeAndRead('MatMul', values, 'float16');
  expect(read.every((value, at) => value === values[at])).toBe(true);
});

test("a file's metadata is read back, and a file that is cut short is refused", async () => {
  const { file } = await storeAndRead('MatMul', identity, 'float32');
  expect(readOnnxMetadata(file)).toEqual(new Map([['ü', '"ß"']]));
  expect(() => readOnnxMetadata(file.subarray(0, 2000))).toThrow(/cut short/);
});
