import fc from 'fast-check';
import { expect, test } from 'vitest';
import { addon, type KernelCall, type Operand, type Place } from './addon.ts';

const [path] = addon.cpuPaths;
const floats = (shape: number[], place: Place): Operand => ({ dtype: 'f32', shape, place });
const sums = floats([2, 1], { offset: 0 });
const summing = (place: Place): KernelCall => ({
  kernel: 'reduce',
  inputs: [floats([2, 3, 1], place)],
  outputs: [sums],
  attributes: { maximum: 0 },
});
const program = addon.createProgram(path, [summing({ argument: 0 })], [sums]);
const values = Float32Array.of(1, 2, 3, 4, 5, 6);

async function expectWorking(of = program) {
  const result = new Float32Array(2);
  await addon.run(of, [values], [result], 2);
  expect([...result]).toEqual([6, 15]);
}

test('writes, runs and reads take effect in the order of their calls', async () => {
  const buffer = addon.createBuffer(24);
  const stored = addon.createProgram(path, [summing({ buffer })], [sums]);
  const [before, after, copy] = [2, 2, 6].map((length) => new Float32Array(length).fill(-1));
  await Promise.all([
    addon.run(stored, [], [before], 1),
    addon.write(buffer, values),
    addon.run(stored, [], [after], 1),
    addon.read(buffer, copy),
  ]);
  expect([...before, ...after, ...copy]).toEqual([0, 0, 6, 15, ...values]);
});

const create = (call: KernelCall) => addon.createProgram(path, [call], [sums]);
const valid = summing({ argument: 0 });

test.each<[string, () => unknown]>([
  ['a whole number', () => addon.createBuffer(-1)],
  ['differ in length', () => addon.write(addon.createBuffer(8), values)],
  ['another kind', () => addon.read(program as never, values)],
  ['no kernel named sort', () => create({ ...valid, kernel: 'sort' })],
  ['larger than its buffer', () => create(summing({ buffer: addon.createBuffer(20) }))],
  ['not aligned', () => create(summing({ offset: 2 }))],
  ['read-only', () => create({ ...valid, outputs: [floats([2, 1], { argument: 0 })] })],
  ['too large', () => create({ ...valid, inputs: [floats([2 ** 30, 2 ** 30, 1], { offset: 0 })] })],
  [
    'reduce: an argument has the wrong length',
    () => addon.run(program, [values.subarray(1)], [new Float32Array(2)], 1),
  ],
  ['a result has the wrong length', () => addon.run(program, [values], [new Float32Array(1)], 1)],
  [
    'reduce: attribute maximum is missing',
    () => addon.run(create({ ...valid, attributes: {} }), [values], [new Float32Array(2)], 1),
  ],
  ['pixels are not', () => addon.selectiveSearch(new Uint8Array(9), 2, 2, new Int32Array(4), 1)],
  ['height must be', () => addon.selectiveSearch(new Uint8Array(9), 4096, 4096, new Int32Array(4), 1)],
  ['an Int32Array', () => addon.selectiveSearch(new Uint8Array(3), 1, 1, values as never, 1)],
  ['threads must be', () => addon.run(program, [values], [new Float32Array(2)], 0)],
])('a mistake gives an error with "%s", and the addon goes on', async (message, mistake) => {
  await expect(async () => mistake()).rejects.toThrow(message);
  await expectWorking();
});

/** Each copy of `value` in which one part, at any depth, is `junk`. */
function spoil(value: unknown, junk: unknown): unknown[] {
  if (Array.isArray(value))
    return value.flatMap((item, at) => [junk, ...spoil(item, junk)].map((bad) => value.with(at, bad)));
  if (value?.constructor !== Object) return [];
  return Object.entries(value).flatMap(([key, item]) =>
    [junk, ...spoil(item, junk)].map((bad) => ({ ...value, [key]: bad })),
  );
}

test('junk in any part of any argument gives an Error or a result, and never a crash', async () => {
  const buffer = addon.createBuffer(24);
  const geometry = {
    kernel: [1, 1],
    stride: [1, 1],
    padding: [0, 0],
    dilation: [1, 1],
    groups: 1,
    input: [4, 4, 3],
    output: [4, 4, 2],
    direction: 0,
    reduced: 0,
  };
  const createAndRun = (...all: Parameters<typeof addon.createProgram>) =>
    addon.run(addon.createProgram(...all), [values], [new Float32Array(2)], 1);
  const calls: [(...all: never[]) => unknown, unknown[]][] = [
    [addon.createBuffer, [24]],
    [addon.write, [buffer, values]],
    [addon.read, [buffer, new Float32Array(6)]],
    [createAndRun, [path, [valid, summing({ buffer })], [sums]]],
    [addon.run, [program, [values], [new Float32Array(2)], 1, new Float64Array(1)]],
    [addon.selectiveSearch, [new Uint8Array(24), 4, 2, new Int32Array(8), 2]],
    [addon.planConvolution, [path, geometry]],
  ];
  for (const [call, all] of calls) await call(...(all as never[]));
  const hostile = new Proxy({}, { get: () => expect.unreachable('a getter throws') });
  const chosen = [
    undefined,
    null,
    NaN,
    -1,
    0.5,
    2 ** 53,
    1n,
    'x',
    Symbol(),
    [],
    {},
    () => 0,
    hostile,
    buffer,
    program,
    new DataView(new ArrayBuffer(24)),
    new Uint8Array(25).subarray(1),
  ];
  const drawn = fc.sample(fc.anything({ maxDepth: 2, withTypedArray: true, withSparseArray: false }), {
    seed: 1,
    numRuns: 20,
  });
  const outcomes = new Set();
  for (const junk of [...chosen, ...drawn]) {
    for (const [call, all] of calls) {
      for (const spoiled of spoil(all, junk)) {
        outcomes.add(
          await (async () => call(...(spoiled as never[])))().then(
            () => 'result',
            (error) => (error instanceof Error ? 'Error' : error),
          ),
        );
      }
    }
  }
  expect(outcomes).toEqual(new Set(['Error', 'result']));
  await expectWorking();
});
