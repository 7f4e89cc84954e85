import { evaluateTensors, Random, tensor } from '@det/core';
import { expect, test } from 'vitest';
import { orthogonalise } from './orthogonalise.ts';

const dot = (a, b) => a.reduce((sum, value, at) => sum + value * b[at], 0);

/** `count` orthonormal vectors, by Gram and Schmidt. */
function basisOf(count, length, random) {
  const basis = [];
  while (basis.length < count) {
    const vector = basis.reduce(
      (rest, unit) => {
        const along = dot(rest, unit);
        return rest.map((value, at) => value - along * unit[at]);
      },
      Array.from({ length }, () => random.between(-1, 1)),
    );
    basis.push(vector.map((value) => value / Math.hypot(...vector)));
  }
  return basis;
}

/** The matrix with these singular values, and a function that builds one with others on the same vectors. */
function matrixOf(rows, columns, rank, seed) {
  const random = new Random(seed);
  const [left, right] = [basisOf(rank, rows, random), basisOf(rank, columns, random)];
  return (values) =>
    Array.from({ length: rows * columns }, (_, at) =>
      values.reduce(
        (sum, value, k) => sum + value * left[k][Math.floor(at / columns)] * right[k][at % columns],
        0,
      ),
    );
}

const run = async (values, shape, precision) =>
  (await evaluateTensors([orthogonalise(tensor(values, shape))], { precision }))[0];
const quintic = (x) => 3.4445 * x - 4.775 * x ** 3 + 2.0315 * x ** 5;

test.each([
  [16, 40, [1]],
  [32, 18, [5, 4, 1, 0.3, 0.1]],
  [24, 90, Array.from({ length: 24 }, (_, at) => 1e-6 * 0.8 ** at)],
])(
  'a %i×%i matrix keeps its singular vectors, and its singular values take four steps',
  async (rows, columns, values) => {
    const withValues = matrixOf(rows, columns, values.length, rows);
    const norm = Math.hypot(...values);
    const scale = Math.sqrt(Math.max(rows, columns));
    const expected = withValues(
      values.map((value) => scale * quintic(quintic(quintic(quintic(value / norm))))),
    );
    for (const [precision, tolerance] of [
      ['f32', 1e-3],
      // Rounding adds small singular values, which grow like any other.
      ['auto', 0.5],
    ]) {
      const found = await run(withValues(values), [rows, columns], precision);
      const error = Math.hypot(...expected.map((value, at) => value - found[at])) / Math.hypot(...expected);
      expect(error, precision).toBeLessThan(tolerance);
    }
  },
);

test('the entries stay near 1 in 16 bits, whatever the gradient, and a zero stays zero', async () => {
  const random = new Random('muon');
  const kinds = {
    dense: () => random.between(-1, 1),
    constant: () => 1e6,
    sparse: (at) => (at < 40 ? 1 : 0),
    uneven: (at) => random.between(-1, 1) * 0.9 ** Math.floor(at / 36),
  };
  const shape = [300, 3, 3, 4];
  for (const [kind, draw] of Object.entries(kinds)) {
    const found = await run(
      Array.from({ length: 10_800 }, (_, at) => draw(at)),
      shape,
      'auto',
    );
    const size = Math.sqrt(dot(found, found) / found.length);
    expect(size, kind).toBeLessThan(1.25);
    expect(size, kind).toBeGreaterThan(kind === 'dense' ? 0.65 : 0.05);
  }
  expect(new Set(await run(Array(10_800).fill(0), shape, 'auto'))).toEqual(new Set([0]));
});
