import fc from 'fast-check';
import { expect, test } from 'vitest';
import { show } from './show.ts';

test.each([
  [{ size: [1, 'a'], deep: { deeper: {} } }, "{ size: [ 1, 'a' ], deep: { deeper: [Object] } }"],
  [[1, 2, 3, 4, 5, 6, 7], '[ 1, 2, 3, 4, 5, 6, … ]'],
  [new Uint8Array(1e6), 'Uint8Array(1000000)'],
  [new Map(), '[Map]'],
  ['a\nb', "'a\\nb'"],
])('case %#', (value, text) => expect(show(value)).toBe(text));

test('any value takes one short line', () => {
  const all = { withBigInt: true, withMap: true, withNullPrototype: true, withTypedArray: true };
  fc.assert(
    fc.property(fc.anything({ ...all, stringUnit: 'binary-ascii' }), (value) => {
      expect(show(value)).toMatch(/^.{1,501}$/);
    }),
    { seed: 1 },
  );
});
