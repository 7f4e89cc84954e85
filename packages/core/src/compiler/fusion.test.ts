import { addon } from '@det/native';
import { expect, onTestFinished, test, vi } from 'vitest';
import {
  BatchNorm,
  Conv2d,
  compile,
  concat,
  conv2d,
  cpuPaths,
  GroupNorm,
  gradients,
  LayerNorm,
  type Program,
  resize,
  resolveTarget,
  type Tensor,
  Variable,
} from '../index.ts';
import { convolve } from '../ops/fixtures/map-rows.ts';
import { expectClose, floats, map, random, toHost } from '../ops/fixtures/plain.ts';

const shape = [1, 5, 6, 8];
const input = random(shape);
const x = toHost(input);
const exact = { precision: 'f32' } as const;
const kernelsOf = (program: Program) =>
  program
    .toString()
    .split('\n')
    .map((line) => line.split(' ')[0]);
const valuesOf = async (variable: Variable) => floats([...(await variable.data())], [...variable.shape]);

async function residualBlock() {
  const norm = new BatchNorm(8, { frozen: true });
  const layer = new Conv2d(8, 8, 3, { norm });
  for (const [seed, variable] of [...norm.variables().values()].entries())
    await variable.set(Float32Array.from(random([8], 0.5, 2, seed).data));
  const forward = ({ x }: { x: Tensor }) => ({ y: layer.forward(x).add(x).relu() });
  const expected = async () => {
    const [filter, ...statistics] = await Promise.all(
      [layer.weight, norm.mean, norm.variance, norm.weight, norm.bias].map(valuesOf),
    );
    const sums = convolve(input, filter, shape, { padding: [1, 1] });
    return map([sums, input, ...statistics], (sum, residual, mean, variance, weight, bias) =>
      Math.max(((sum - mean) / Math.sqrt(variance + 1e-5)) * weight + bias + residual, 0),
    ).data;
  };
  return { layer, norm, forward, expected };
}

test.for(['avx512', 'avx2', 'neon', 'neon16', 'portable'])(
  'on %s, convolution, frozen batch norm, residual and ReLU are one call',
  async (path, { skip }) => {
    skip(!cpuPaths.includes(path), `this build and processor run only ${cpuPaths.join(', ')}`);
    vi.stubEnv('DET_CPU_PATH', path);
    onTestFinished(() => void vi.unstubAllEnvs());
    const { forward, expected } = await residualBlock();
    const run = compile(forward, exact);
    expect(kernelsOf(run.program({ x }))).toEqual(['convolution']);
    expectClose((await run({ x })).y.data, await expected());
  },
);

test('packed filters follow Variable.set, in the order of the calls', async () => {
  const { layer, norm, forward, expected } = await residualBlock();
  const run = compile(forward, exact);
  for (const variable of [layer.weight, norm.variance, norm.bias]) {
    const old = await expected();
    const [before, , after] = await Promise.all([
      run({ x }),
      variable.set(Float32Array.from(random(variable.shape, 0.1, 0.3).data)),
      run({ x }),
    ]);
    expectClose(before.y.data, old);
    expectClose(after.y.data, await expected());
    expect(after.y.data).not.toEqual(before.y.data);
  }
});

test('packed filters follow training in another program', async () => {
  const { layer, forward, expected } = await residualBlock();
  const run = compile(forward, exact);
  const train = compile(
    (inputs: { x: Tensor }) => {
      const { y } = forward(inputs);
      layer.weight.update((weight) => weight.sub(gradients(y.mean(), [weight])[0]));
      return { y };
    },
    { ...exact, training: true },
  );
  for (let step = 0; step < 3; step++) {
    const old = await expected();
    expectClose((await run({ x })).y.data, old);
    expectClose((await train({ x })).y.data, old);
    expect(await expected()).not.toEqual(old);
  }
});

test('programs for different batches share packed filters, which are packed once', async () => {
  const { forward } = await residualBlock();
  const [first, second] = [compile(forward, exact), compile(forward, exact)];
  const spy = vi.spyOn(addon, 'run');
  onTestFinished(() => spy.mockRestore());
  await first({ x });
  expect(spy).toHaveBeenCalledTimes(2);
  await first({ x });
  await second({ x: toHost(random(shape.with(0, 2))) });
  expect(spy).toHaveBeenCalledTimes(4);
});

test('a convolution with a second reader, or with steps out of order, keeps its values', async () => {
  const [filter, bias] = [new Variable([8, 1, 1, 8], { deviation: 1 }), new Variable([8], { deviation: 1 })];
  const run = compile(({ x }: { x: Tensor }) => {
    const shared = conv2d(x, filter);
    return {
      shared,
      reread: shared.add(shared).relu(),
      late: conv2d(x.neg(), filter).add(bias).add(bias).relu().add(x),
    };
  }, exact);
  const { shared, reread, late } = await run({ x });
  const sums = convolve(input, await valuesOf(filter), shape, {});
  expectClose(shared.data, sums.data);
  expectClose(reread.data, map([sums], (sum) => Math.max(2 * sum, 0)).data);
  expectClose(
    late.data,
    map([sums, await valuesOf(bias), input], (sum, b, residual) => Math.max(2 * b - sum, 0) + residual).data,
  );
});

test.for([1, 3])(
  'a scale, a shift and a residual join a %d-wide convolution after its ReLU',
  async (side) => {
    const filter = new Variable([8, side, side, 8], { deviation: 0.3 });
    const [scale, shift] = [new Variable([1], { deviation: 1 }), new Variable([1], { deviation: 1 })];
    const padding = [side >> 1, side >> 1];
    const run = compile(
      ({ x }) => ({ y: conv2d(x, filter, { padding }).relu().mul(scale).add(shift).add(x) }),
      { ...exact, device: 'cpu' },
    );
    expect(kernelsOf(run.program({ x }))).toEqual(['convolution']);
    const sums = convolve(input, await valuesOf(filter), shape, { padding });
    const expected = map(
      [sums, await valuesOf(scale), await valuesOf(shift), input],
      (sum, a, b, residual) => Math.max(sum, 0) * a + b + residual,
    );
    expectClose((await run({ x })).y.data, expected.data);
  },
);

test.for([false, true])(
  'forwardJoined equals forward on the enlarged maps, training: %s',
  async (training) => {
    const layer = new Conv2d(12, 5, 1, { norm: new BatchNorm(5), activation: 'silu' });
    const run = compile(
      ({ small, large }) => ({
        joined: layer.forwardJoined([small, large]),
        plain: layer.forward(concat([resize(small, [6, 4]), large], 3)),
      }),
      { ...exact, training },
    );
    const { joined, plain } = await run({
      small: toHost(random([2, 3, 2, 4])),
      large: toHost(random([2, 6, 4, 8])),
    });
    expectClose(joined.data, plain.data);
  },
);

test('a pointwise layer reads joined maps where they lie, unless the join has another reader', async ({
  skip,
}) => {
  const { path } = resolveTarget({ device: 'cpu' });
  skip(['portable', 'neon'].includes(path), 'a path without 16-bit products stores every concatenation');
  const layer = new Conv2d(48, 64, 1, { activation: 'silu' });
  const inputs = { a: toHost(random([2, 9, 20, 16])), b: toHost(random([2, 9, 20, 32])) };
  const [skipping, storing] = [false, true].map((isKept) =>
    compile(
      ({ a, b }) => {
        const joined = concat([a, b], 3);
        return { y: layer.forward(joined), ...(isKept && { joined }) };
      },
      { device: 'cpu' },
    ),
  );
  expect(kernelsOf(skipping.program(inputs))).toEqual(['convolution']);
  expect(kernelsOf(storing.program(inputs))).toEqual(['concat', 'convolution']);
  expect((await skipping(inputs)).y).toEqual((await storing(inputs)).y);
});

test('training stores two maps for a convolution with batch norm and SiLU', () => {
  const image = { x: toHost(random([2, 32, 32, 8])) };
  const arenaOf = (depth) => {
    const layers = Array.from(
      { length: depth },
      () => new Conv2d(8, 8, 1, { norm: new BatchNorm(8), activation: 'silu' }),
    );
    const step = ({ x }) => ({
      slope: gradients(
        layers.reduce((y, layer) => layer.forward(y), x).sum(),
        layers.map(({ weight }) => weight),
      ).reduce((sum, each) => sum.add(each)),
    });
    return compile(step, { ...exact, training: true, device: 'cpu', threads: 1 }).program(image).arenaBytes;
  };
  expect((arenaOf(12) - arenaOf(2)) / 10 / image.x.data.byteLength).toBeCloseTo(2, 0);
});

test('steps fuse, products move into their sum, and repeated work is done once', () => {
  const run = compile(({ x }: { x: Tensor }) => ({
    a: x.exp().add(1).log().square().sum(),
    b: x.exp().add(1),
  }));
  expect(kernelsOf(run.program({ x }))).toEqual(['elementwise', 'reduce']);
});

const norms = [
  { name: 'batch', create: () => new BatchNorm(8), groupOf: (at: number) => at % 8 },
  { name: 'group', create: () => new GroupNorm(8, { groups: 2 }), groupOf: (at: number) => (at % 8) >> 2 },
  { name: 'layer', create: () => new LayerNorm(8), groupOf: (at: number) => at >> 3 },
];

test.for(norms)('$name norm reads its map once for its sums in each direction', ({ create }) => {
  const norm = create();
  const run = compile(
    ({ x }: { x: Tensor }) => ({ gradient: gradients(norm.forward(x).exp().sum(), [x])[0] }),
    { training: true, ...exact },
  );
  const sumsOfMaps = run
    .program({ x })
    .toString()
    .match(/^(moments|reduce) \[(1, 30, 8|30, 8, 1)\]/gm);
  expect(sumsOfMaps?.map((line) => line.split(' ')[0])).toEqual(['moments', 'moments']);
});

test.for(norms)('$name norm keeps a small variance beside a large mean', async ({ create, groupOf }) => {
  const values = Float32Array.from(input.data, (value) => 1000 + value);
  const expected = [...values].map((value, at) => {
    const group = [...values].filter((_, other) => groupOf(other) === groupOf(at));
    const meanOf = (terms: number[]) => terms.reduce((sum, term) => sum + term) / terms.length;
    const mean = meanOf(group);
    return (value - mean) / Math.sqrt(meanOf(group.map((term) => (term - mean) ** 2)) + 1e-5);
  });
  const norm = create();
  const run = compile(({ x }: { x: Tensor }) => ({ y: norm.forward(x) }), { training: true, ...exact });
  const { y } = await run({ x: { shape, data: values } });
  // Sums of plain squares would be off by a tenth.
  expect(Math.max(...expected.map((value, at) => Math.abs(value - y.data[at])))).toBeLessThan(1e-3);
});

test('a sum stays apart from a sum of products that depends on it', async () => {
  const run = compile(({ x }: { x: Tensor }) => ({ y: x.mul(x.sub(x.mean())).sum() }), exact);
  const mean = input.data.reduce((sum, value) => sum + value) / input.data.length;
  expectClose((await run({ x })).y.data, [
    input.data.reduce((sum, value) => sum + value * (value - mean), 0),
  ]);
});
