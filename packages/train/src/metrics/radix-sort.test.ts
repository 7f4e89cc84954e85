import fc from 'fast-check';
import { expect, test } from 'vitest';
import { keyOf, ROW, sortByScore } from './radix-sort.ts';

test('sortByScore equals a stable comparison sort', () => {
  const score = fc.oneof(
    fc.double({ noNaN: true, noDefaultInfinity: true }),
    fc.constantFrom(0, -0, 0.5, -0.5, 0.5 + 1e-12, 1e-60, -1e-60),
  );
  const property = fc.property(fc.array(score, { maxLength: 60 }), (scores) => {
    const expected = [...scores.keys()].sort((a, b) => scores[b] - scores[a]);
    const rows = Int32Array.from(scores.flatMap((score, index) => [keyOf(score), index, index + 7]));
    sortByScore(rows, new Int32Array(rows.length + ROW), (index) => scores[index]);
    expect([...rows].filter((_, at) => at % ROW > 0)).toEqual(
      expected.flatMap((index) => [index, index + 7]),
    );
  });
  fc.assert(property, { seed: 1 });
});
