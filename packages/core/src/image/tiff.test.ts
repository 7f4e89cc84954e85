import fc from 'fast-check';
import sharp from 'sharp';
import { expect, test } from 'vitest';
import { checkImage } from './check.ts';
import { encodeTiff } from './fixtures/encode.ts';
import { loadImage, probeImage } from './load.ts';

const tag = { subfile: 254, compression: 259, photometric: 262, orientation: 274, extra: 338 };
const size = { width: 13, height: 8 };
const colour = (x, y) => [20 * x, 30 * y, 255 - 9 * x];
const decode = async (bytes) => [...(await loadImage(bytes)).pixels.data];
const page = (type, pixel, tags = {}) => ({ ...size, type, pixel, tags });
const rgb = { [tag.photometric]: [2] };
const plain = (pixel, tags = {}) => decode(encodeTiff([page('Uint8', pixel, { ...rgb, ...tags })]));

/** Each type's value for an 8-bit level. */
const stores: [string | number, (level: number) => number][] = [
  ['Uint8', (level) => level],
  ['Uint16', (level) => level << 4],
  ['Int16', (level) => level << 4],
  ['Float32', (level) => level / 255],
  ['Float64', (level) => level / 255],
  [10, (level) => level << 2],
  [12, (level) => level << 4],
  [14, (level) => level << 6],
];

test('any type, band count, byte order, compression and orientation gives the 8-bit RGB form', async () => {
  const cases = fc.record({
    store: fc.constantFrom(...stores),
    bands: fc.constantFrom(1, 2, 3, 4, 8),
    isMarkedRgb: fc.boolean(),
    compression: fc.constantFrom(1, 8),
    orientation: fc.integer({ min: 1, max: 8 }),
    file: fc.record({ isLittleEndian: fc.boolean(), isBig: fc.boolean() }),
  });
  const agrees = fc.asyncProperty(
    cases,
    async ({ store: [type, store], bands, isMarkedRgb, file, ...rest }) => {
      const named = isMarkedRgb && bands >= 3 ? 3 : 1;
      const turn = { [tag.orientation]: [rest.orientation] };
      const tags = {
        ...turn,
        [tag.compression]: [rest.compression],
        ...(named === 3 && rgb),
        ...(bands > named && { [tag.extra]: Array(bands - named).fill(0) }),
      };
      const pixel = (x, y) => [...colour(x, y), 0, 1, 2, 3, 4].slice(0, bands).map(store);
      const bytes = encodeTiff([page(type, pixel, tags)], file);
      const { pixels, ...upright } = await loadImage(bytes);
      expect([...pixels.data]).toEqual(await plain(bands < 3 ? (x) => Array(3).fill(20 * x) : colour, turn));
      expect(upright).toEqual({ width: pixels.width, height: pixels.height });
      expect(await probeImage(bytes)).toEqual(upright);
    },
  );
  await fc.assert(agrees, { seed: 1, numRuns: 120 });
});

test.each([
  ['Uint8', 255],
  ['Uint16', 65_535],
  ['Float32', 1],
])('in %s, a band is alpha only if it is marked so, and 0 may be white', async (type, top) => {
  const scaled = (values) => values.map((value) => (value * top) / 255);
  const masked = (x, y) => scaled(y < 3 ? [0, 0, 0, 0] : [...colour(x, y), 255]);
  const overWhite = await plain((x, y) => (y < 3 ? [255, 255, 255] : colour(x, y)));
  for (const tags of [{ ...rgb, [tag.extra]: [1] }, { ...rgb, [tag.extra]: [2] }, { [tag.extra]: [0, 0, 2] }])
    expect(await decode(encodeTiff([page(type, masked, tags)]))).toEqual(overWhite);
  const inverted = page(type, (x) => scaled([255 - 20 * x]), { [tag.photometric]: [0] });
  expect(await decode(encodeTiff([inverted]))).toEqual(await plain((x) => Array(3).fill(20 * x)));
});

test.each([
  ['8-bit Lab', { [tag.photometric]: [8] }, [136, 80, 67]],
  ['Lab with alpha', { [tag.photometric]: [8], [tag.extra]: [2] }, [136, 80, 67, 255]],
  ['YCbCr', { [tag.photometric]: [6], 530: [1, 1] }, [76, 85, 255]],
])('red in %s is red', async (_, tags, red) => {
  const bytes = encodeTiff([page('Uint8', () => red, tags)]);
  const found = (await decode(bytes)).slice(0, 3);
  expect(Math.max(255 - found[0], found[1], found[2])).toBeLessThan(8);
  expect(await checkImage(bytes)).toEqual({ damaged: false });
});

test("a CMYK picture's spot colour is not alpha", async () => {
  const inks = (extra, tags) =>
    page('Uint8', () => [0, 255, 255, 0, ...extra], { [tag.photometric]: [5], ...tags });
  expect(await decode(encodeTiff([inks([0], { [tag.extra]: [0] })]))).toEqual(
    await decode(encodeTiff([inks([], {})])),
  );
});

test('later pages and frames are counted, but overviews and masks are not', async () => {
  const [first, overview, mask] = [0, 1, 4].map((kind) => page('Uint16', colour, { [tag.subfile]: [kind] }));
  expect(await checkImage(encodeTiff([first, overview, mask]))).toEqual({ damaged: false });
  expect(await checkImage(encodeTiff([first, overview, first, first]))).toEqual({ damaged: false, pages: 3 });
  const frames = Uint8Array.from({ length: 4 * 8 * 3 }, (_, at) => 2 * at);
  for (const format of ['gif', 'webp'] as const) {
    const animation = sharp(frames, { raw: { width: 4, height: 8, channels: 3, pageHeight: 4 } });
    expect(await loadImage(await animation.toFormat(format).toBuffer())).toMatchObject({
      height: 4,
      pages: 2,
    });
  }
});

test.each([
  ["a camera's raw file", page('Uint8', colour, { ...rgb, [tag.subfile]: [1], 330: [8] })],
  ['a TIFF with a rare compression', page('Uint8', colour, { [tag.compression]: [50_000] })],
  ['a TIFF of 12-bit unsigned values in separate planes', page(12, colour, { 284: [2] })],
])('%s is refused by name', async (kind, refused) => {
  await expect(loadImage(encodeTiff([refused]))).rejects.toThrow(`it is ${kind}`);
});

test('many bands count against the limit of pixels', async () => {
  const bytes = encodeTiff([page('Float32', () => Array(8).fill(0))]);
  await expect(loadImage(bytes, { maxPixels: 150 })).rejects.toThrow('limit of 75 pixels');
});

test('a TIFF with any byte changed, or cut anywhere, gives a picture or an ImageError', async () => {
  const files = stores.map(([type]) => encodeTiff([page(type, colour)]));
  const survives = fc.asyncProperty(
    fc.constantFrom(...files),
    fc.nat(170),
    fc.option(fc.nat(255)),
    async (file, back, value) => {
      const at = file.length - 1 - back;
      const bytes = value === null ? file.subarray(0, at) : Buffer.from(file).fill(value, at, at + 1);
      await loadImage(bytes, { maxPixels: 1e6 }).then(
        ({ pixels, width, height }) => expect(pixels.data.length).toBe(3 * width * height),
        (error) => expect(error.name).toBe('ImageError'),
      );
    },
  );
  await fc.assert(survives, { seed: 1, numRuns: 300 });
});
