import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Conv2d, compile, concat, full, maxPool2d, resize, resolveTarget, type Tensor } from '../index.ts';
import { random, toHost } from '../ops/fixtures/plain.ts';

const hasKernel = resolveTarget({ device: 'cpu' }).path === 'avx512';
const reason = 'only the AVX-512 path chooses planar layers';

const distance = (a, b) =>
  Math.hypot(...a.data.map((value, at) => value - b.data[at])) / Math.hypot(...b.data);
const linesOf = (program) => `${program}`.split('\n');
const kernelsOf = (program) => linesOf(program).map((line) => line.split(' ')[0]);
const exactly = { device: 'cpu', precision: 'f32' } as const;

/** A split, a residual, an inverted residual block, an enlargement and a concatenation. */
function network({ half = 8, activation = 'silu' } = {}) {
  const layer = (inputs, outputs, kernel, stride = 1, groups = 1) =>
    new Conv2d(inputs, outputs, kernel, {
      activation,
      stride,
      groups,
      bias: 0.1,
      deviation: 1 / kernel / Math.sqrt(inputs / groups),
    });
  const [stem, inner, last] = [layer(3, 2 * half, 3), layer(half, half, 3), layer(3 * half + 5, 7, 1)];
  const block = [layer(half, 20, 1), layer(20, 20, 5, 2, 20), layer(20, 5, 1)];
  return (x: Tensor) => {
    const both = stem.forward(x);
    const second = inner.forward(both.slice(3, half, 2 * half));
    const summed = inner.forward(second).add(second);
    const coarse = block.reduce((map, each) => each.forward(map), summed);
    return { both, y: last.forward(concat([both, summed, resize(coarse, x.shape.slice(1, 3))], 3)) };
  };
}

test('the maps between layers are 16-bit, and a split, a block, an enlargement or a join costs no kernel', ({
  skip,
}) => {
  skip(!hasKernel, reason);
  const forward = network();
  const run = compile(({ x }) => ({ y: forward(x).y }), { device: 'cpu' });
  const program = run.program({ x: toHost(random([1, 24, 20, 3])) });
  expect(kernelsOf(program)).toEqual(Array(5).fill('planarConvolution'));
  expect(linesOf(program).map((line) => line.includes('→ i32'))).toEqual([true, true, true, true, false]);
});

test('a result is near that of float32, whatever the batch, the threads and the other readers of a map', async () => {
  const plans = fc.record({
    half: fc.integer({ min: 1, max: 20 }),
    activation: fc.constantFrom('linear', 'relu', 'silu', 'leaky', 'hardSwish'),
    size: fc.tuple(fc.integer({ min: 14, max: 30 }), fc.integer({ min: 14, max: 40 })),
    pools: fc.boolean(),
  });
  const property = fc.asyncProperty(plans, async ({ size, pools, ...plan }) => {
    const forward = network(plan);
    const build = ({ x }) => {
      const { both, y } = forward(x);
      return { y, pooled: pools ? maxPool2d(both, 2) : y };
    };
    const x = toHost(random([2, ...size, 3]));
    const exact = await compile(build, exactly)({ x });
    const both = await compile(build, { device: 'cpu', threads: 1 })({ x });
    expect(distance(both.y, exact.y)).toBeLessThan(1e-3);
    expect(distance(both.pooled, exact.pooled)).toBeLessThan(1e-3);
    const second = { shape: [1, ...size, 3], data: x.data.slice(x.data.length / 2) };
    const { y } = await compile(build, { device: 'cpu', threads: 3 })({ x: second });
    expect(y.data).toEqual(both.y.data.slice(y.data.length));
  });
  await fc.assert(property, { numRuns: 15, seed: 1 });
});

test('zeros that are joined to the end of a map cost no kernel before a convolution or a pooling', async ({
  skip,
}) => {
  skip(!hasKernel, reason);
  const [first, second] = [new Conv2d(3, 6, 3, { bias: -0.5 }), new Conv2d(6, 5, 2)];
  const build = ({ x }) => {
    const padded = [2, 1].reduce(
      (map, axis) => concat([map, full(map.shape.with(axis, 1), 0)], axis),
      first.forward(x),
    );
    return { convolved: second.forward(padded), pooled: maxPool2d(padded, 2, { stride: 1 }) };
  };
  const given = { x: toHost(random([2, 13, 18, 3])) };
  const run = compile(build, { device: 'cpu' });
  expect(kernelsOf(run.program(given))).toEqual(Array(3).fill('planarConvolution'));
  const { map } = await compile(({ x }) => ({ map: first.forward(x) }), exactly)(given);
  const zeros = new Float32Array(2 * 14 * 19 * 6);
  for (let row = 0; row < 2 * 13; row++)
    zeros.set(map.data.subarray(row * 18 * 6, (row + 1) * 18 * 6), (row + Math.floor(row / 13)) * 19 * 6);
  const expected = await compile(
    ({ x }) => ({ convolved: second.forward(x), pooled: maxPool2d(x, 2, { stride: 1 }) }),
    exactly,
  )({ x: { shape: [2, 14, 19, 6], data: zeros } });
  for (const actual of [await run(given), await compile(build, exactly)(given)]) {
    expect(distance(actual.convolved, expected.convolved)).toBeLessThan(1e-3);
    expect(distance(actual.pooled, expected.pooled)).toBeLessThan(1e-3);
  }
});
