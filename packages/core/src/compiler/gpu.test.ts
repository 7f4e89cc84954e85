// `pnpm test:cuda` runs these under emulation. Here they need a GPU.
import { beforeEach, describe, expect, test } from 'vitest';
import {
  compile,
  conv2d,
  describeGpu,
  full,
  prepareImages,
  Random,
  resolveTarget,
  type Tensor,
  Variable,
} from '../index.ts';

const gpu = describeGpu();
const [onCpu, onGpu] = (['cpu', 'cuda'] as const).map((device) => ({ device, precision: 'f32' }) as const);
const scalar = (value: number) => ({ shape: [], data: Float32Array.of(value) });

test("'auto' takes the GPU exactly when it is usable, and 'cuda' otherwise gives the reason", () => {
  expect(resolveTarget().device).toBe(gpu.usable ? 'cuda' : 'cpu');
  expect(resolveTarget({ device: 'cpu' }).device).toBe('cpu');
  if (gpu.usable) expect(gpu.name).toBeTruthy();
  else expect(() => resolveTarget({ device: 'cuda' })).toThrow(`The GPU cannot be used. ${gpu.reason}`);
});

describe('on the GPU', () => {
  beforeEach(({ skip }) => skip(!gpu.usable, gpu.reason));

  test('a variable follows its programs between the devices, in the order of their calls', async () => {
    const variable = new Variable([3]);
    const change = ({ by }: { by: Tensor }) => ({ sum: variable.update((old) => old.mul(2).add(by)).sum() });
    const programs = [compile(change, onCpu), compile(change, onGpu)];
    const random = new Random(1);
    const pending = [];
    let values = [0, 0, 0];
    for (let turn = 0; turn < 80; turn++) {
      const action = turn === 0 ? 1 : Math.floor(4 * random.next());
      const expected =
        action < 2 ? values.map((value) => 2 * value + turn) : action === 2 ? [turn, 1, 2] : values;
      values = expected;
      if (action === 2) pending.push(variable.set(Float32Array.from(expected)));
      else if (action === 3)
        pending.push(expect(variable.data()).resolves.toEqual(Float32Array.from(expected)));
      else {
        const sum = scalar(expected[0] + expected[1] + expected[2]);
        pending.push(expect(programs[action]({ by: scalar(turn) })).resolves.toEqual({ sum }));
      }
    }
    await Promise.all(pending);
  });

  test('a packed filter follows its variable, wherever that was changed', async () => {
    const filter = new Variable([2, 1, 1, 3], { mean: 1 });
    const apply = compile(({ x }: { x: Tensor }) => ({ y: conv2d(x, filter) }), onGpu);
    const double = () => ({ sum: filter.update((old) => old.mul(2)).sum() });
    const read = async () => [
      ...(await apply({ x: { shape: [1, 1, 1, 3], data: Float32Array.of(1, 2, 3) } })).y.data,
    ];
    expect(await read()).toEqual([6, 6]);
    await compile(double, onCpu)({});
    expect(await read()).toEqual([12, 12]);
    await compile(double, onGpu)({});
    expect(await read()).toEqual([24, 24]);
    await filter.set(Float32Array.of(1, 0, 0, 0, 0, 1));
    expect(await read()).toEqual([1, 3]);
  });

  test('overlapping runs keep their own images, of any size', async () => {
    const build = ({ images, placements }: { images: Tensor[]; placements: Tensor }) => ({
      pixels: prepareImages(images, placements, {
        width: 4,
        height: 4,
        mean: [0, 0, 0],
        deviation: [1, 1, 1],
        antialias: false,
      }),
    });
    const runs = [5, 40, 700, 9, 33].map((side) => ({
      images: [{ bytes: Uint8Array.from({ length: 3 * side * side }, (_, at) => at * 7 + side) }],
      placements: { shape: [1, 5], data: Int32Array.of(side, side, 4, 4, 0) },
    }));
    const [expected, actual] = await Promise.all(
      [compile(build, onCpu), compile(build, onGpu)].map((run) =>
        Promise.all(runs.map((inputs) => run(inputs))),
      ),
    );
    expect(actual.map(({ pixels }) => [...pixels.data])).toEqual(
      expected.map(({ pixels }) => Array.from(pixels.data, (value) => expect.closeTo(value, 1))),
    );
  });

  const sumOf = (count: number) =>
    compile(({ x }: { x: Tensor }) => ({ sum: full([count, 64], 1).add(x).sum(0).max() }), onGpu);

  test('a program still runs after another has moved the arena and the workspace', async () => {
    const small = sumOf(1024);
    expect(await small({ x: scalar(1) })).toEqual({ sum: scalar(2048) });
    const both = [sumOf(65536)({ x: scalar(1) }), small({ x: scalar(2) })];
    expect(await Promise.all(both)).toEqual([{ sum: scalar(131072) }, { sum: scalar(3072) }]);
  });

  test('running out of memory is an error that gives the size, and later programs run', async () => {
    const small = sumOf(8);
    await small({ x: scalar(1) });
    await expect(sumOf(2 ** 30)({ x: scalar(1) })).rejects.toThrow(
      /out of GPU memory: 2621\d\d MiB are needed/,
    );
    expect(await small({ x: scalar(2) })).toEqual({ sum: scalar(24) });
  });

  test('a profile times every call', async () => {
    const timings = await sumOf(1024).profile({ x: scalar(1) });
    expect(timings.map(({ kernel }) => kernel)).toContain('reduce');
    for (const { milliseconds } of timings) expect(milliseconds).toBeGreaterThan(0);
  });
});
