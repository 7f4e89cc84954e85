// Random programs must give what a plain evaluation gives, however the compiler fuses and places them.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { compile, concat, full, Random, type Tensor, Variable, where } from '../index.ts';
import type { Plain } from '../ops/fixtures/plain.ts';
import * as plain from '../ops/fixtures/plain.ts';

/** A value, as graph and as numbers. `bound` limits its magnitude whatever the inputs are. */
type Both = { tensor: Tensor; numbers: Plain; bound: number };
type Move = (x: Both, other: (shape: readonly number[]) => Both, random: Random) => Both;

const both = (tensor: Tensor, numbers: Plain, bound = 9): Both => ({ tensor, numbers, bound });
const below = (random: Random, limit: number) => Math.floor(random.next() * limit);

const binary =
  (
    op: (a: Tensor, b: Tensor) => Tensor,
    apply: (a: number, b: number) => number,
    bound = (a: number, b: number) => a + b,
  ): Move =>
  (x, other) => {
    const y = other(x.numbers.shape);
    return both(op(x.tensor, y.tensor), plain.map([x.numbers, y.numbers], apply), bound(x.bound, y.bound));
  };

// Values stay small whole numbers, so that any order of float32 sums is exact.
const wrap = ({ tensor, numbers }: Both): Both =>
  both(
    tensor.sub(tensor.div(16).floor().mul(16)).sub(7),
    plain.map([numbers], (a) => a - Math.floor(a / 16) * 16 - 7),
  );

const steps: Move[] = [
  binary(
    (a, b) => a.add(b),
    (a, b) => a + b,
  ),
  binary(
    (a, b) => b.sub(a),
    (a, b) => b - a,
  ),
  binary(
    (a, b) => a.mul(b),
    (a, b) => a * b,
    (a, b) => a * b,
  ),
  binary(
    (a, b) => a.maximum(b).neg(),
    (a, b) => -Math.max(a, b),
  ),
  binary(
    (a, b) => where(a.less(b), a.abs(), b),
    (a, b) => (a < b ? Math.abs(a) : b),
  ),
  binary(
    (a, b) => a.cast('i32').sub(b.detach().cast('i32')).cast('f32'),
    (a, b) => a - b,
  ),
];

const reshapes: Move[] = [
  ({ tensor, numbers, bound }, _, random) => {
    const axes = random.shuffle([0, 1, 2]);
    return both(tensor.transpose(axes), plain.transpose(numbers, axes), bound);
  },
  ({ tensor, numbers, bound }, _, random) => {
    const shape = random.shuffle(numbers.shape);
    return both(tensor.reshape(shape), { shape, data: numbers.data }, bound);
  },
  ({ tensor, numbers, bound }, _, random) => {
    const axis = below(random, 3);
    const [start, end] = [0, 1].map(() => below(random, numbers.shape[axis] + 1)).sort((a, b) => a - b);
    return both(tensor.slice(axis, start, end), plain.slice(numbers, axis, start, end), bound);
  },
  ({ tensor, numbers, bound }, _, random) => {
    const axes = [0, 1, 2].filter(() => random.next() < 0.5);
    if (tensor.size === 0 || random.next() < 0.7)
      return both(
        tensor.sum(axes, { keep: true }),
        plain.fold(numbers, axes, plain.sum),
        bound * tensor.size,
      );
    return both(
      tensor.max(axes, { keep: true }),
      plain.fold(numbers, axes, (values) => Math.max(...values)),
      bound,
    );
  },
  (x, other, random) => {
    const [axis, y] = [below(random, 3), stretch(other(x.numbers.shape), x.numbers.shape)];
    return x.tensor.size > 400
      ? x
      : both(concat([x.tensor, y.tensor], axis), plain.join(x.numbers, y.numbers, axis), x.bound + y.bound);
  },
];

const stretch = ({ tensor, numbers, bound }: Both, shape: readonly number[]): Both =>
  both(
    tensor.broadcastTo(shape),
    plain.build(shape, (...position) => plain.stretched(numbers, position)),
    bound,
  );

interface Recipe {
  seed: number;
  shape: number[];
  length: number;
  /** The share of moves that are elementwise. At 1, chains outgrow a kernel. */
  fusable: number;
}

/** Grows a graph from `sources`, and picks results and a new value for each variable from it. */
function grow({ seed, length, fusable }: Recipe, sources: Both[], variables: Both[]) {
  const random = new Random(seed);
  const pool = [...sources, ...variables];
  const other = (shape: readonly number[]): Both => {
    const fitting = pool.filter(({ tensor }) =>
      tensor.shape.every((extent, axis) => extent === 1 || extent === shape[axis]),
    );
    const value = below(random, 9) - 4;
    return fitting.length > 0 && random.next() < 0.9
      ? random.pick(fitting)
      : both(full([1, 1, 1], value), plain.floats([value], [1, 1, 1]));
  };
  for (let move = 0; move < length; move++) {
    const x = random.pick(random.next() < 0.7 ? pool.slice(-2) : pool);
    const y = random.pick(random.next() < fusable ? steps : reshapes)(x, other, random);
    pool.push(y.bound > 100 ? wrap(y) : y);
  }
  const newValue = ({ tensor: { shape } }: Both): Both => {
    const value = random.next() < 0.25 ? random.pick(variables) : other(shape);
    return stretch(value.bound > 9 ? wrap(value) : value, shape);
  };
  return {
    results: [...pool.slice(-1), ...plain.range(below(random, 24)).map(() => random.pick(pool))],
    updates: variables.map((variable) => (random.next() < 0.8 ? newValue(variable) : undefined)),
  };
}

function wholeNumbers(shape: number[], seed: number): Plain {
  return plain.map([plain.random(shape, -9, 9, seed)], Math.round);
}

async function check(recipe: Recipe): Promise<void> {
  const { shape, seed } = recipe;
  const variables = plain.range(4).map(() => new Variable(shape));
  let state = variables.map((_, index) => wholeNumbers(shape, seed + index));
  await Promise.all(variables.map((variable, index) => variable.set(Float32Array.from(state[index].data))));
  const inputs = [shape, shape.with(1, 1), [1, 1, shape[2]]].map((own) => wholeNumbers(own, ~seed));
  const constant = wholeNumbers(shape, seed / 3);
  const growFrom = (tensors: Tensor[]) =>
    grow(
      recipe,
      [
        ...inputs.map((numbers, index) => both(tensors[index], numbers)),
        both(plain.toTensor(constant), constant),
      ],
      variables.map((variable, index) => both(variable, state[index])),
    );
  const run = compile(({ x }: { x: Tensor[] }) => {
    const { results, updates } = growFrom(x);
    for (const [index, value] of updates.entries()) if (value) variables[index].update(() => value.tensor);
    return Object.fromEntries(results.map(({ tensor }, index) => [index, tensor]));
  });

  for (let round = 0; round < 2; round++) {
    const { results, updates } = growFrom(inputs.map(plain.toTensor));
    state = state.map((old, index) => updates[index]?.numbers ?? old);
    const actual = Object.values(await run({ x: inputs.map(plain.toHost) })).map(({ data }) => data);
    actual.push(...(await Promise.all(variables.map((variable) => variable.data()))));
    const expected = [...results.map(({ numbers }) => numbers), ...state];
    expect(actual.map(String)).toEqual(expected.map(({ data }) => String(data)));
  }
}

test('random graphs of steps, views, reductions and updates give the values of plain loops', async () => {
  const recipes = fc.record({
    seed: fc.nat(),
    shape: fc.constantFrom([2, 3, 4], [3, 3, 3], [2, 2, 2], [4, 1, 5], [1, 1, 1], [2, 0, 3], [1, 2, 270]),
    length: fc.integer({ min: 0, max: 60 }),
    fusable: fc.constantFrom(0.3, 0.7, 1),
  });
  await fc.assert(fc.asyncProperty(recipes, check), { seed: 1, numRuns: 150, endOnFailure: true });
});
