import { readFileSync } from 'node:fs';
import { Random, tensor } from '@det/core';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { hog } from './hog.ts';

interface Picture {
  width: number;
  height: number;
  pixels: number[];
}

const range = (length: number) => Array.from({ length }, (_, at) => at);
const sum = (values: number[]) => values.reduce((total, value) => total + value, 0);
const near = (values: number[], digits: number) => values.map((value) => expect.closeTo(value, digits));
const hogOf = async ({ width, height, pixels }: Picture, cell: number) => [
  ...(await hog(tensor(pixels, [1, height, width, 3]), cell).data()),
];

function plainHog({ width, height, pixels }: Picture, cell: number): number[] {
  const [rows, columns] = [height / cell, width / cell];
  const bins = range(rows).map(() => range(columns).map(() => range(18).fill(0)));
  const at = (x: number, y: number, colour: number) => pixels[3 * (y * width + x) + colour];
  for (let y = 1; y < height - 1; y++) {
    for (let x = 1; x < width - 1; x++) {
      const [dx, dy] = range(3)
        .map((colour) => [
          at(x + 1, y, colour) - at(x - 1, y, colour),
          at(x, y + 1, colour) - at(x, y - 1, colour),
        ])
        .reduce((best, next) => (next[0] ** 2 + next[1] ** 2 > best[0] ** 2 + best[1] ** 2 ? next : best));
      // An upright gradient lies between two directions, and takes the earlier.
      const direction = (Math.round((9 * Math.atan2(dy, dx)) / Math.PI - 1e-9) + 18) % 18;
      const share = (pixel: number, place: number) =>
        Math.max(1 - Math.abs((pixel + 0.5) / cell - place - 0.5), 0);
      for (const row of range(rows))
        for (const column of range(columns))
          bins[row][column][direction] += Math.hypot(dx, dy) * share(y, row) * share(x, column);
    }
  }
  const unsigned = (own: number[]) => range(9).map((bin) => own[bin] + own[bin + 9]);
  const energy = (row: number, column: number) =>
    bins[row]?.[column] ? sum(unsigned(bins[row][column]).map((value) => value ** 2)) : 0;
  return bins.flatMap((line, row) =>
    line.flatMap((own, column) => {
      const blocks = [1, -1].flatMap((across) =>
        [1, -1].map((down) => {
          const block = [0, down].flatMap((dy) => [0, across].map((dx) => energy(row + dy, column + dx)));
          return [...own, ...unsigned(own)].map((value) =>
            Math.min(value / Math.sqrt(sum(block) + 1e-4), 0.2),
          );
        }),
      );
      return [
        ...range(27).map((bin) => sum(blocks.map((block) => block[bin])) / 2),
        ...blocks.map((block) => sum(block.slice(0, 18)) / Math.sqrt(18)),
      ];
    }),
  );
}

test('equals plain loops, also where few grey levels make gradients tie', async () => {
  const side = fc.integer({ min: 2, max: 4 });
  const property = fc.asyncProperty(
    fc.tuple(fc.nat(), side, side, fc.constantFrom(4, 8), fc.constantFrom(1, 2, 4, 16)),
    async ([seed, rows, columns, cell, levels]) => {
      const [random, width, height] = [new Random(seed), columns * cell, rows * cell];
      const pixels = range(3 * width * height).map(() => 17 * Math.floor(random.next() * levels));
      const picture = { width, height, pixels };
      expect(await hogOf(picture, cell)).toEqual(near(plainHog(picture, cell), 5));
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 20 });
});

test('rounding errors in the pixels change nothing, on flat ground or on upright edges', async () => {
  const random = new Random('rounding');
  const stripes = range(32 * 32 * 3).map((at) => (at < 32 * 8 * 3 ? 200 : 90));
  const shaken = stripes.map((value) => value + random.between(-1e-4, 1e-4));
  const [exact, found] = await Promise.all(
    [stripes, shaken].map((pixels) => hogOf({ width: 32, height: 32, pixels }, 4)),
  );
  expect(Math.max(...exact)).toBeGreaterThan(0.3);
  expect(found).toEqual(near(exact, 5));
});

test("equals dlib's, which leaves out the outermost cells", async () => {
  // The picture of tools/fixtures/hog.cc, from C++'s minstd_rand.
  let state = 1;
  const pixels = range(40 * 32 * 3).map(() => {
    state = (state * 48271) % (2 ** 31 - 1);
    return state % 256;
  });
  const cells = hog(tensor(pixels, [1, 32, 40, 3]), 8);
  const expected = JSON.parse(readFileSync(new URL('fixtures/dlib.json', import.meta.url), 'utf8'));
  expect([...(await cells.slice(1, 1, 3).slice(2, 1, 4).data())]).toEqual(near(expected, 4));
});
