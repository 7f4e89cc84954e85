import fc from 'fast-check';
import { expect, test } from 'vitest';
import { orderByScore } from './radix-sort.ts';

test('orderByScore equals a stable comparison sort', () => {
  const score = fc.oneof(
    fc.double({ noNaN: true, noDefaultInfinity: true }),
    fc.constantFrom(0, -0, 0.5, -0.5),
  );
  const property = fc.property(fc.array(score, { maxLength: 60 }), (scores) => {
    const expected = [...scores.keys()].sort((a, b) => scores[b] - scores[a]);
    expect([...orderByScore(Float64Array.from(scores))]).toEqual(expected);
  });
  fc.assert(property, { seed: 1 });
});
