import { createHash } from 'node:crypto';
import fc from 'fast-check';
import sharp from 'sharp';
import { expect, test } from 'vitest';
import { Random } from '../random.ts';
import { selectiveSearch, selectiveSearchVersion } from './selective-search.ts';

/** As fractions of the sides. */
const objects = [
  [0.1, 0.1, 0.4, 0.5],
  [0.55, 0.2, 0.95, 0.45],
  [0.3, 0.7, 0.4, 0.8],
];

/** Noisy grey, with a red, a green and a blue rectangle. */
function picture(width: number, height: number) {
  const random = new Random(width);
  const data = new Uint8Array(width * height * 3).map((_, at) => {
    const [x, y] = [(Math.floor(at / 3) % width) / width, Math.floor(at / 3 / width) / height];
    const [x1, y1, x2, y2] = objects[at % 3];
    return (x >= x1 && x < x2 && y >= y1 && y < y2 ? 220 : 60) + 30 * random.next();
  });
  return { data, width, height };
}

const rows = (boxes: Float32Array) =>
  Array.from({ length: boxes.length / 4 }, (_, row) => [...boxes.subarray(4 * row, 4 * row + 4)]);

function expectObjects(boxes: Float32Array, width: number, height: number) {
  for (const object of objects) {
    const miss = (box: number[]) =>
      Math.max(...box.map((value, side) => Math.abs(value / [width, height][side % 2] - object[side])));
    expect(Math.min(...rows(boxes).map(miss))).toBeLessThan(0.02);
  }
}

test('finds objects, in pixels of the original when the image is shrunk', async () => {
  expectObjects(await selectiveSearch(picture(200, 150)), 200, 150);
  expectObjects(await selectiveSearch(picture(900, 500), { pixels: 20_000 }), 900, 500);
});

test('boxes refer to the upright image', async () => {
  const { data, ...size } = picture(200, 150);
  const turned = sharp(data, { raw: { ...size, channels: 3 } }).rotate(270);
  expectObjects(
    await selectiveSearch(await turned.withMetadata({ orientation: 6 }).png().toBuffer()),
    200,
    150,
  );
});

test('the boxes change only with the version, under which they are cached', async () => {
  const boxes = await selectiveSearch(picture(200, 150));
  const hash = createHash('sha256').update(boxes).digest('hex').slice(0, 16);
  expect([selectiveSearchVersion, hash]).toMatchInlineSnapshot(`
    [
      3,
      "23b41bf10c1438ab",
    ]
  `);
});

test('calls made together, on any threads, each get their own boxes', async () => {
  const images = [60, 70, 80, 90, 100, 110].map((width) => picture(width, 64));
  const alone = [];
  for (const image of images) alone.push(await selectiveSearch(image, { threads: 1 }));
  const together = Promise.all(images.map((image) => selectiveSearch(image, { threads: 9 })));
  for (const { data } of images) data.fill(0);
  expect(await together).toEqual(alone);
});

test('any size gives different boxes inside the image, and a smaller count gives the first of them', async () => {
  const side = fc.integer({ min: 1, max: 90 });
  const check = async (width: number, height: number, count: number) => {
    const image = picture(width, height);
    const all = rows(await selectiveSearch(image, { pixels: 5000 }));
    expect(all).toContainEqual([0, 0, width, height]);
    expect(new Set(all.map(String)).size).toBe(all.length);
    expect(
      all.every(
        ([x1, y1, x2, y2]) => x1 >= 0 && x1 < x2 && x2 <= width && y1 >= 0 && y1 < y2 && y2 <= height,
      ),
    ).toBe(true);
    expect(rows(await selectiveSearch(image, { pixels: 5000, count }))).toEqual(all.slice(0, count));
  };
  const examples: [number, number, number][] = [
    [1, 1, 5],
    [10_000, 20, 5],
    [1, 30_000, 5],
  ];
  await fc.assert(fc.asyncProperty(side, side, side, check), { seed: 1, numRuns: 30, examples });
});

test('bad options and images are refused with the cause', async () => {
  await expect(selectiveSearch(picture(4, 4), { count: 0 })).rejects.toThrow(/selectiveSearch: .* count/);
  await expect(selectiveSearch({ ...picture(4, 4), width: 5 })).rejects.toThrow('expected 60 bytes');
});
