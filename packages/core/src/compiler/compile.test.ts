import { expect, onTestFinished, test, vi } from 'vitest';
import { keepUpdatesIf } from '../graph/updates.ts';
import { compile, evaluateTensors, full, prepareImages, type Tensor, tensor, Variable } from '../index.ts';

type One = { x: Tensor };
const vector = (...values: number[]) => ({ shape: [values.length], data: Float32Array.from(values) });
const scalar = (value: number) => ({ ...vector(value), shape: [] });

test('keepUpdatesIf drops the updates before it, even those that are NaN, and not those after', async () => {
  const [total, calls] = [new Variable([2]), new Variable([])];
  const run = compile(({ x }: One) => {
    total.update((old) => old.add(x));
    keepUpdatesIf(x.abs().sum().less(Infinity));
    calls.update((old) => old.add(1));
    return {};
  });
  for (const x of [vector(1, 2), vector(NaN, 5), vector(5, -Infinity), vector(10, 20)]) await run({ x });
  expect([...(await total.data()), ...(await calls.data())]).toEqual([11, 22, 4]);
});

test('variables swap, and results show the old values', async () => {
  const [a, b] = [new Variable([1], { mean: 1 }), new Variable([1], { mean: 2 })];
  const swap = compile(() => {
    a.update(() => b);
    b.update(() => a);
    return { a, b };
  });
  const old = await swap({});
  expect([old.a.data[0], old.b.data[0], (await a.data())[0], (await b.data())[0]]).toEqual([1, 2, 2, 1]);
});

test('a function is traced once for each shape and setting, and the cache forgets the least recent', () => {
  const build = vi.fn(({ x }: One, factor: number) => ({ y: x.mul(factor) }));
  const run = compile(build);
  const [kept, dropped] = [run.program({ x: vector(1) }, 0), run.program({ x: vector(1, 2) }, 0)];
  for (let factor = 1; factor <= 100; factor++) {
    run.program({ x: vector(1) }, factor);
    expect(run.program({ x: vector(factor) }, 0)).toBe(kept);
  }
  expect(build).toHaveBeenCalledTimes(102);
  expect(run.program({ x: vector(1, 2) }, 0)).not.toBe(dropped);
});

test('100 concurrent calls run in order, each on the input that it was given', async () => {
  const total = new Variable([]);
  const run = compile(({ x }: One) => ({ total: total.update((old) => old.add(x.sum())) }));
  const reused = [vector(0), vector(0, 0, 0)];
  const calls = Array.from({ length: 100 }, (_, index) => {
    const x = reused[index % 2];
    x.data[0] = index;
    const call = run({ x });
    x.data[0] = NaN;
    return call;
  });
  const totals = (await Promise.all(calls)).map((result) => result.total.data[0]);
  expect(totals).toEqual(calls.map((_, index) => (index * (index + 1)) / 2));
});

test('a constant copies even a Buffer', async () => {
  const bytes = Buffer.of(1, 2, 3);
  const constant = tensor(bytes);
  bytes.fill(0);
  expect([...(await constant.data())]).toEqual([1, 2, 3]);
});

test('ragged bytes of any length share one program', async () => {
  const options = { width: 1, height: 1, mean: [0, 0, 0], deviation: [1, 1, 1], antialias: true };
  const build = vi.fn(({ x, placements }: One & { placements: Tensor }) => ({
    y: prepareImages([x], placements, options),
  }));
  const run = compile(build);
  for (const width of [1, 2]) {
    const placements = { shape: [1, 5], data: Int32Array.of(width, 1, 1, 1, 0) };
    const { y } = await run({ x: { bytes: new Uint8Array(3 * width).fill(width) }, placements });
    expect([...y.data]).toEqual([width, width, width]);
  }
  expect(build).toHaveBeenCalledOnce();
});

test('a number that is added to a canvas reaches its padding, and costs no pass on a CPU', async () => {
  const options = { width: 7, height: 1, mean: [0, 0, 0], deviation: [1, 1, 1], antialias: true };
  const run = compile(
    ({ x, placements }: One & { placements: Tensor }) => ({
      y: prepareImages([x], placements, options).add(0.5).add(1),
    }),
    { device: 'cpu' },
  );
  const given = {
    x: { bytes: Uint8Array.of(1, 2, 3) },
    placements: { shape: [1, 5], data: Int32Array.of(1, 1, 1, 1, 0) },
  };
  expect([...(await run(given)).y.data]).toEqual([2.5, 3.5, 4.5, ...Array(18).fill(1.5)]);
  expect(`${run.program(given)}`).not.toContain('elementwise');
});

test('a graph of 20,000 steps compiles, and needs the memory of one array', async () => {
  const run = compile(({ x }: One) => ({
    y: Array.from({ length: 20_000 }).reduce<Tensor>((y) => y.add(1), x),
  }));
  expect((await run({ x: scalar(5) })).y.data[0]).toBe(20_005);
  expect(run.program({ x: scalar(5) }).arenaBytes).toBe(64);
});

test('zeros of either sign stay apart', async () => {
  const quotients = await evaluateTensors([0, -0].map((zero) => full([], 1).div(zero)));
  expect(quotients.map(([value]) => value)).toEqual([Infinity, -Infinity]);
});

test('mistakes get clear errors, and the function still works after them', async () => {
  const variable = new Variable([2]);
  const run = compile(({ x }: One) => ({ y: variable.update(() => x) }));
  await expect(run({ x: { ...vector(1), shape: [2] } })).rejects.toThrow(
    "input 'x': shape [2] needs 2 values, but got 1",
  );
  await expect(run({ x: vector(1) })).rejects.toThrow('the new value must be f32[2], but is f32[1]');
  expect(() => variable.update((old) => old)).toThrow('only a function passed to compile()');
  const guarded = compile(({ x }: One) => {
    keepUpdatesIf(x);
    return {};
  });
  await expect(guarded({ x: vector(1, 1) })).rejects.toThrow(
    'keepUpdatesIf: the condition must be f32[], but is f32[2]',
  );
  await expect(
    full([2 ** 22, 2 ** 22], 1)
      .exp()
      .sum()
      .data(),
  ).rejects.toThrow(/GiB of memory/);
  expect((await run({ x: vector(1, 2) })).y).toEqual(vector(1, 2));
});

test('an unknown DET_CPU_PATH is refused with the usable ones', () => {
  vi.stubEnv('DET_CPU_PATH', 'mmx');
  onTestFinished(() => void vi.unstubAllEnvs());
  expect(() => compile(() => ({}))).toThrow(/DET_CPU_PATH is 'mmx', but this processor runs only: \w+/);
});
