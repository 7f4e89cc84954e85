import fc from 'fast-check';
import { expect, test } from 'vitest';
import { fitSegmentation, readSegmentation } from './segmentation.ts';

const triangle = [10.7, 0, 20.1, 0.3, 15, 9];
const stored = Float64Array.from(triangle);

test.each([
  ['a list of parts', [triangle]],
  ['one flat list', triangle],
  [
    'pairs',
    [
      [10.7, 0],
      [20.1, 0.3],
      [15, 9],
    ],
  ],
  [
    'parts of pairs',
    [
      [
        [10.7, 0],
        [20.1, 0.3],
        [15, 9],
      ],
    ],
  ],
  ['text', [triangle.map(String)]],
  ['parts of which one is empty', [[], triangle]],
])('reads a polygon exactly, from %s', (_, value) => {
  expect(readSegmentation(value)).toEqual({ segmentation: [stored] });
});

test('reads both forms of RLE as the compressed one', () => {
  for (const counts of ['132', [1, 3, 2]]) {
    expect(readSegmentation({ size: [2, 3], counts })).toEqual({
      segmentation: { size: [2, 3], counts: '132' },
    });
  }
});

test('an absent or empty segmentation is no problem', () => {
  for (const value of [undefined, null, [], [[]], {}, '']) expect(readSegmentation(value)).toEqual({});
});

test.each([
  [[[1, 2, 3, 4]], 'fewer than three points'],
  [[[...triangle, 1]], 'an x without a y'],
  [[[...triangle, null, 1]], 'not a coordinate'],
  [[[...triangle, '0,5', 1]], 'not a coordinate'],
  [[[...triangle, 1e30, 1]], 'not a coordinate'],
  [{ size: [2, 3], counts: [1, 3] }, 'cover 4 pixels'],
  [{ size: [2, 3], counts: "b'132'" }, "not in COCO's code"],
  [{ size: [1e9, 1e9], counts: '0' }, 'under 2³² pixels'],
  [{ counts: '132' }, 'neither'],
])('reports %j and keeps the box', (value, cause) => {
  expect(readSegmentation(value)).toEqual({
    problem: expect.stringMatching(`${cause}.*only its box is kept`),
  });
});

test('a bad part costs only that part', () => {
  expect(readSegmentation([[1, 2, 3, 4], triangle])).toEqual({
    segmentation: [stored],
    problem: expect.stringContaining('that part is dropped'),
  });
});

test('polygons that share memory keep their own numbers', () => {
  const parts = [30_000, 6, 40_000, 6, 3000].map((length, part) => Array(length).fill(part));
  const read = parts.map((part) => readSegmentation([part]).segmentation[0]);
  expect(read.map((part) => [part.length, ...new Set(part)])).toEqual(
    parts.map(({ length }, at) => [length, at]),
  );
});

test('no JSON value makes it throw', () => {
  const value = fc.oneof(
    fc.jsonValue(),
    fc.record({ size: fc.tuple(fc.jsonValue(), fc.nat(3)), counts: fc.jsonValue() }),
  );
  fc.assert(
    fc.property(value, (json) => typeof readSegmentation(json) === 'object'),
    { seed: 1, numRuns: 300 },
  );
});

test('fractions become pixels, and a mask of another size is refused', () => {
  const size = { width: 8, height: 4 };
  expect(fitSegmentation([[0, 0, 1, 0.5, 0.25, 1]], size, 'fractions')).toEqual({
    segmentation: [Float64Array.of(0, 0, 8, 2, 2, 4)],
  });
  expect(fitSegmentation({ size: [2, 3], counts: '132' }, size, 'pixels')).toEqual({
    problem: expect.stringContaining('3×2, but the image is 8×4'),
  });
});
