import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Conv2d, compile, concat, maxPool2d, resize, resolveTarget } from '../index.ts';
import { setRoundings } from '../internal.ts';
import { random, toHost } from '../ops/fixtures/plain.ts';

const hasKernel = resolveTarget({ device: 'cpu' }).path !== 'portable';
const reason = 'the portable path runs a quantized model in float32';

const gridFor = (channels, step = 0.05) => ({
  steps: new Float32Array(channels).fill(step),
  zeros: new Float32Array(channels).fill(128),
});

function giveGrids(layers, grids = layers.map(({ weight }) => gridFor(weight.shape[3]))) {
  setRoundings(
    layers.flatMap((layer) => [...layer.variables().values()]),
    new Map(
      layers.map(({ weight }, at) => [weight, { bits: 8, scales: new Float32Array(), grid: grids[at] }]),
    ),
  );
}

const distance = (a, b) =>
  Math.hypot(...a.data.map((value, at) => value - b.data[at])) / Math.hypot(...b.data);
const kernelsOf = (program) => `${program}`.split('\n').map((line) => line.split(' ')[0]);

/** A split, a residual, an enlargement and a concatenation between five layers. */
function network({ half = 8, activation = 'silu' } = {}) {
  const layer = (inputs, outputs, kernel, stride = 1) =>
    new Conv2d(inputs, outputs, kernel, { activation, stride, deviation: 1 / kernel / Math.sqrt(inputs) });
  const layers = [
    layer(3, 2 * half, 3),
    layer(half, half, 3),
    layer(half, 5, 3, 2),
    layer(3 * half + 5, 7, 1),
  ];
  const forward = (x) => {
    const both = layers[0].forward(x);
    const second = both.slice(3, half, 2 * half);
    const inner = layers[1].forward(second);
    const coarse = resize(layers[2].forward(inner), x.shape.slice(1, 3));
    return { both, y: layers[3].forward(concat([both, inner, coarse], 3)) };
  };
  return { layers, forward };
}

test('splits, concatenations and enlargements cost no kernel, and the maps between layers are bytes', async ({
  skip,
}) => {
  skip(!hasKernel, reason);
  const plans = fc.record({
    half: fc.integer({ min: 1, max: 20 }),
    activation: fc.constantFrom('linear', 'relu', 'silu', 'gelu', 'hardSwish'),
    size: fc.tuple(fc.integer({ min: 3, max: 20 }), fc.integer({ min: 3, max: 20 })),
  });
  const property = fc.asyncProperty(plans, async ({ size, ...plan }) => {
    const { layers, forward } = network(plan);
    const given = { x: toHost(random([2, ...size, 3])) };
    const run = compile(({ x }) => ({ y: forward(x).y }), { device: 'cpu' });
    const exact = await run(given);
    giveGrids(layers);
    expect(kernelsOf(run.program(given))).toEqual(Array(4).fill('quantizedConvolution'));
    expect(`${run.program(given)}`.match(/→ u8/g)).toHaveLength(3);
    expect(distance((await run(given)).y, exact.y)).toBeLessThan(0.15);
  });
  await fc.assert(property, { numRuns: 20, seed: 1 });
});

test('a map stays in floats if a float kernel reads it, or if its readers have different grids', async ({
  skip,
}) => {
  skip(!hasKernel, reason);
  const { layers, forward } = network();
  const given = { x: toHost(random([1, 9, 9, 3])) };
  const run = compile(({ x }) => ({ y: forward(x).y }), { device: 'cpu' });
  const pooling = compile(
    ({ x }) => {
      const { y, both } = forward(x);
      return { y, pooled: maxPool2d(both, 2) };
    },
    { device: 'cpu' },
  );
  const exact = await pooling(given);
  const bytesIn = (compiled) => `${compiled.program(given)}`.match(/→ u8/g).length;
  giveGrids(layers);
  expect(bytesIn(pooling)).toBe(2);
  expect(distance((await pooling(given)).pooled, exact.pooled)).toBeLessThan(0.05);
  // Where it is rounded makes no difference to a map.
  expect((await pooling(given)).y.data).toEqual((await run(given)).y.data);
  giveGrids(
    layers,
    layers.map(({ weight }, at) => gridFor(weight.shape[3], at === 1 ? 0.04 : 0.05)),
  );
  expect(bytesIn(run)).toBe(2);
  expect(distance((await run(given)).y, exact.y)).toBeLessThan(0.15);
});

test('float32, training, and any change to a variable leave the grids unused', async ({ skip }) => {
  skip(!hasKernel, reason);
  const { layers, forward } = network();
  const given = { x: toHost(random([1, 9, 9, 3])) };
  const build = (options) => compile(({ x }) => forward(x), { device: 'cpu', ...options });
  const isQuantized = (compiled) => kernelsOf(compiled.program(given)).includes('quantizedConvolution');
  giveGrids(layers);
  const usual = build({});
  expect([usual, build({ precision: 'f32' }), build({ training: true })].map(isQuantized)).toEqual([
    true,
    false,
    false,
  ]);
  await layers[0].bias.set(new Float32Array(16));
  expect(isQuantized(usual)).toBe(false);
});
