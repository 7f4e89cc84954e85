import fc from 'fast-check';
import { Tensor as OnnxTensor } from 'onnxruntime-node';
import { expect, test } from 'vitest';
import { arange, Conv2d, concat, maxPool2d, resize, type Tensor, tensor, Variable } from '../index.ts';
import { expectClose, random, toTensor } from '../ops/fixtures/plain.ts';
import { expressionsOf, type Input, scalar } from './expression.ts';
import { openSession, toOnnxTensor } from './fixtures/run.ts';
import { plain } from './form.ts';
import { Lowering } from './lowering.ts';
import { mergeCases } from './merge.ts';
import { buildModel } from './model.ts';

const x: Input = { kind: 'input', name: 'x', type: 'f32', shape: [1, 'height', 'width', 2] };
const selector: Input = { kind: 'input', name: 'selector', type: 'i64', shape: [] };
const shapes = [
  [1, 1],
  [1, 4],
  [2, 2],
  [3, 5],
  [4, 3],
  [5, 1],
  [6, 6],
].map((sides) => [1, ...sides, 2]);

const [wide, narrow] = [new Conv2d(2, 2, 3, { deviation: 0.2 }), new Conv2d(2, 2, 1, { deviation: 0.5 })];

/** Each depends on the shape: in its constants, or in what it does. */
const moves: ((map: Tensor) => Tensor)[] = [
  (map) => wide.forward(map),
  (map) => narrow.forward(map).relu(),
  (map) => map.add(arange(map.shape[2]).cast('f32').unsqueeze(1)),
  (map) => map.add(tensor(Array.from({ length: map.shape[2] }, (_, at) => at % map.shape[1])).unsqueeze(1)),
  (map) => map.sub(map.mean([1, 2], { keep: true })),
  (map) => resize(map, [map.shape[1] + 1, 2 * map.shape[2]], 'bilinear'),
  (map) => maxPool2d(map, 3, { stride: 2, padding: 1, ceil: true }),
  (map) => concat([map, map.slice(1, 0, 1)], 1),
  (map) => map.reshape([1, -1, 1, 2]),
  (map) => (map.shape[1] > map.shape[2] ? map.transpose([0, 2, 1, 3]) : map),
  (map) => (map.shape[1] % 2 ? wide.forward(map) : map.sigmoid()),
  (map) => (map.shape[2] > 3 ? narrow.forward(wide.forward(map)) : wide.forward(narrow.forward(map))),
];

const casesOf = (lowering: Lowering, network: (map: Tensor) => Tensor) =>
  shapes.map((shape) => lowering.lower([network(lowering.tensorOf(plain(x, shape))).reshape([-1])]));

test("one file gives each shape's own result, however the traces differ", async () => {
  const programs = fc.array(fc.nat(moves.length - 1), { minLength: 1, maxLength: 6 });
  await fc.assert(
    fc.asyncProperty(programs, async (picks) => {
      const network = (map: Tensor): Tensor => picks.reduce((value, pick) => moves[pick](value), map);
      const lowering = new Lowering();
      const outputs = [{ name: 'y', type: 'f32', shape: ['values'] }] as const;
      const plan = { name: 'test', inputs: [x, selector], outputs, selector, metadata: {} };
      const session = await openSession(
        await buildModel(lowering, { ...plan, cases: casesOf(lowering, network) }),
      );
      for (const [at, shape] of shapes.entries()) {
        const feeds = { x: toOnnxTensor(random(shape)), selector: new OnnxTensor('int64', [BigInt(at)], []) };
        const { y } = await session.run(feeds);
        expectClose(y.data as Float32Array, await network(toTensor(random(shape))).data(), 1e-4);
      }
      await session.release();
    }),
    { seed: 1, numRuns: 60 },
  );
});

test('the layers before and after a difference stand once, outside its branches', async () => {
  const lowering = new Lowering();
  const cases = casesOf(lowering, (map) => {
    const hidden = wide.forward(map);
    return wide.forward(map.shape[1] > 2 ? hidden.sigmoid() : hidden.exp().relu());
  });
  await lowering.compute(expressionsOf(cases.flat()));
  const operations = expressionsOf(mergeCases(cases, selector)).filter((value) => value.kind === 'operation');
  const branchesOf = (name: string) =>
    operations.filter(({ operator }) => operator === name).map(({ branch }) => branch);
  expect(branchesOf('Conv')).toEqual([undefined, undefined]);
  expect(branchesOf('If')).toEqual([undefined]);
});

test('counts of different lengths are stored once', async () => {
  const lowering = new Lowering();
  const cases = casesOf(lowering, (map) => map.reshape([-1]).add(arange(map.size).cast('f32')));
  await lowering.compute(expressionsOf(cases.flat()));
  const constants = expressionsOf(mergeCases(cases, selector)).filter((value) => value.kind === 'constant');
  expect(constants.filter(({ type }) => type === 'i32').map(({ shape }) => shape)).toEqual([[6 * 6 * 2]]);
});

test('weights past what protobuf holds are refused before any is drawn', async () => {
  const lowering = new Lowering();
  const cases = [
    lowering.lower([lowering.tensorOf(plain(scalar('f32', 1), [])).mul(new Variable([2 ** 20, 2 ** 20]))]),
  ];
  const plan = { name: 'test', inputs: [], outputs: [], cases, metadata: {} };
  await expect(buildModel(lowering, plan)).rejects.toThrow(/4096.00 GiB.*less than 2 GiB/);
});
