import { expect, test } from 'vitest';
import { encodeBmp } from './fixtures/encode.ts';
import { loadImage, probeImage } from './load.ts';

/** Red above blue, in one column. */
const upright = [255, 0, 0, 0, 0, 255];
const palette = [0x0000ff, 0xff0000];
const masks = [0xff0000, 0xff00, 0xff, 0xff000000];
const [blue, red] = [
  [255, 0, 0],
  [0, 0, 255],
];
const unusedAlpha = [blue, red].map((colour) => [...colour, 0]);
const bmp = (layout) => encodeBmp({ width: 1, height: 2, ...layout });

test.each([
  ['24 bits', { bits: 24, rows: [blue, red] }],
  ['the top row first', { bits: 24, height: -2, rows: [red, blue] }],
  ['1 bit', { bits: 1, extra: palette, rows: [[0], [0x80]] }],
  ['4 bits', { bits: 4, extra: palette, rows: [[0], [0x10]] }],
  ['8 bits', { bits: 8, extra: palette, rows: [[0], [1]] }],
  ['run lengths', { bits: 8, compression: 1, extra: palette, rows: [[1, 0, 0, 0, 1, 1, 0, 1]] }],
  ['32 bits', { bits: 32, rows: unusedAlpha }],
  ['a later header without masks', { bits: 32, headerBytes: 124, rows: unusedAlpha }],
  ['alpha that is all 0', { bits: 32, compression: 3, headerBytes: 108, extra: masks, rows: unusedAlpha }],
])('a BMP with %s is read, and refused when cut short', async (_, layout) => {
  const bytes = bmp(layout);
  expect([...(await loadImage(bytes)).pixels.data]).toEqual(upright);
  expect(await probeImage(bytes)).toEqual({ width: 1, height: 2 });
  await expect(loadImage(bytes.subarray(0, -4))).rejects.toThrow('truncated or corrupt');
});

test("a BMP's transparency lies over white", async () => {
  const rows = [unusedAlpha[0], [...red, 255]];
  const { pixels } = await loadImage(bmp({ bits: 32, compression: 3, headerBytes: 124, extra: masks, rows }));
  expect([...pixels.data]).toEqual([255, 0, 0, 255, 255, 255]);
});

test('a huge BMP is refused from its header, and a rare one by name', async () => {
  const layout = { bits: 24, rows: [blue, red] };
  await expect(loadImage(bmp({ ...layout, width: 2e4, height: 2e4 }))).rejects.toThrow('200 megapixels');
  await expect(loadImage(bmp({ ...layout, compression: 4 }))).rejects.toThrow('a BMP with compression 4');
});
