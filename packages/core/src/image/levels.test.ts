import fc from 'fast-check';
import sharp from 'sharp';
import { expect, test } from 'vitest';
import { encodeTiff } from './fixtures/encode.ts';
import { loadImage } from './load.ts';

const [width, height] = [32, 24];
const places = Array.from({ length: width * height }, (_, at) => [at % width, Math.floor(at / width)]);
/** Bars of 0, 17, ..., 255, two pixels wide. */
const level = (x: number): number => 17 * (x >> 1);
const bars = places.map(([x]) => level(x));

function png16(pixel): Promise<Buffer> {
  const channels = pixel(0, 0).length;
  const data = Uint16Array.from(places.flatMap(([x, y]) => pixel(x, y)));
  return sharp(data, { raw: { width, height, channels } })
    .toColourspace(channels < 3 ? 'grey16' : 'rgb16')
    .png()
    .toBuffer();
}
const tiff = (type, value, tags?) =>
  encodeTiff([{ width, height, type, tags, pixel: (x, y) => [value(x, y)] }]);
const reds = async (bytes, options?) => [
  ...(await loadImage(bytes, options)).pixels.data.filter((_, at) => at % 3 === 0),
];

test.each<[string, (level: number) => number]>([
  ['8 bits', (value) => value],
  ['10 bits', (value) => value << 2],
  ['12 bits', (value) => Math.round((value * 4095) / 255)],
  ['14 bits', (value) => value << 6],
  ['16 bits', (value) => value << 8],
  ["a thermal camera's counts", (value) => 7700 + 2 * value],
  ['hundredths of a kelvin', (value) => 28_000 + 20 * value],
])('%s in a 16-bit PNG or TIFF give their 8-bit form', async (_, store) => {
  expect(await reds(await png16((x) => [store(level(x))]))).toEqual(bars);
  expect(await reds(await png16((x) => Array(3).fill(store(level(x)))))).toEqual(bars);
  expect(await reds(tiff('Uint16', (x) => store(level(x))))).toEqual(bars);
});

test.each<[string, string, (level: number) => number]>([
  ['Float32', 'from 0 to 1', (value) => value / 255],
  ['Float32', 'from 0 to 255', (value) => value],
  ['Float32', 'from -1 to 1', (value) => value / 127.5 - 1],
  ['Float64', 'in degrees', (value) => 18 + value / 20],
  ['Float32', 'that are tiny', (value) => value * 1e-9],
  ['Int16', 'around 0', (value) => 8 * value - 1000],
  ['Int8', 'around 0', (value) => value - 128],
  ['Uint32', 'past 16 bits', (value) => 1e6 * value],
  ['BigInt64', 'from 0 to 255', (value) => value],
])('%s values %s give their 8-bit form', async (type, _, store) => {
  expect(await reds(tiff(type, (x) => store(level(x))))).toEqual(bars);
});

test('floats from 0 to 1 are not stretched', async () => {
  expect(new Set(await reds(tiff('Float32', (x) => (x < 9 ? 0.2 : 0.9))))).toEqual(new Set([51, 230]));
});

test('a full-range 16-bit file, and any widened 8-bit one, give what libvips gives', async () => {
  const noise = (max) => fc.array(fc.nat(max), { minLength: 64, maxLength: 64 });
  const files = fc.oneof(
    noise(65_535).map((values) => (x, y) => (x < 4 ? 0 : x > 27 ? 50_000 : values[(x * y) % 64])),
    noise(20).map((values) => (x, y) => 257 * values[(x * y) % 64]),
  );
  const agrees = fc.asyncProperty(files, fc.constantFrom(1, 3), async (value, bands) => {
    const bytes = await png16((x, y) => [0, 1, 2].slice(0, bands).map((band) => value(x, y + band)));
    expect(Buffer.from((await loadImage(bytes)).pixels.data)).toEqual(await sharp(bytes).raw().toBuffer());
  });
  await fc.assert(agrees, { seed: 1, numRuns: 20 });
});

test('stuck pixels and rows, NaN and the no-data value leave the contrast alone', async () => {
  const spoil = (bad, store, isBad) => (x, y) => (isBad(x, y) ? bad : store(level(x)));
  const thermal = (value) => 7700 + 2 * value;
  const isStuck = (x, y) => y === 2 || (x === 9 && y === 5);
  const isTop = (_, y) => y < 7;
  for (const bytes of [
    tiff('Uint16', spoil(65_535, thermal, isStuck)),
    tiff('Uint16', spoil(0, thermal, isStuck)),
    tiff('Float32', spoil(Number.NaN, thermal, isTop)),
    tiff('Float32', spoil(-3.4e38, thermal, isTop), { 42113: '-3.4e38' }),
    tiff('Int16', spoil(-9999, thermal, isTop), { 42113: '-9999' }),
  ])
    expect((await reds(bytes)).slice(7 * width)).toEqual(bars.slice(7 * width));
});

test('a border of zeros stays darker than a narrow range, which keeps its contrast', async () => {
  const found = await reds(tiff('Uint16', (x, y) => (y < 7 ? 0 : 7700 + 2 * level(x))));
  expect([found[0], found.at(-width), found.at(-1)]).toEqual([0, 28, 255]);
});

test('one bright pixel on a flat ground shows', async () => {
  const found = await reds(tiff('Uint16', (x, y) => (x === 3 && y === 1 ? 7900 : 7700)));
  expect([found[0], found[width + 3]]).toEqual([0, 255]);
});

test('ink on a transparent ground shows as on a white page, and what is hidden stays hidden', async () => {
  const ink = Uint8Array.from(bars.flatMap((value) => [0, 0, 0, 255 - value]));
  const image = () => sharp(ink, { raw: { width, height, channels: 4 } });
  for (const bytes of [
    await image().png().toBuffer(),
    await image().toColourspace('b-w').png().toBuffer(),
    await image().webp({ lossless: true }).toBuffer(),
    await image().tiff({ compression: 'lzw' }).toBuffer(),
    await png16((x) => [0, 65_535 - 257 * level(x)]),
  ]) {
    expect(await reds(bytes)).toEqual(bars);
    expect(new Set(await reds(bytes, { ignoreAlpha: true }))).toEqual(new Set([0]));
  }
  const hidden = await png16((x, y) => (y < 7 ? [60_000, 0] : [7700 + 2 * level(x), 65_535]));
  expect(await reds(hidden)).toEqual(bars.map((value, at) => (at < 7 * width ? 255 : value)));
});

test.each<[string, string, number, (level: number) => number]>([
  ['-9999', 'Float32', -9999, (value) => value / 255],
  ['the lowest float', 'Float32', -3.4028234e38, (value) => value / 255],
  ['the highest float', 'Float32', 3.4028234e38, (value) => value / 255],
  ['-32768', 'Int16', -32_768, (value) => 4 * value],
  ['65535 around 12 bits', 'Uint16', 65_535, (value) => value << 4],
])('an untagged border of %s leaves the picture as it is', async (_, type, fill, store) => {
  const found = await reds(tiff(type, (x, y) => (y < 7 ? fill : store(level(x)))));
  expect(found.slice(7 * width)).toEqual(bars.slice(7 * width));
  expect(found[0]).toBe(fill < 0 ? 0 : 255);
});

test('fill, hot spots or both leave a narrow range most of the levels, and stay apart from it', async () => {
  const scene = fc.record({
    base: fc.integer({ min: 5000, max: 40_000 }),
    heat: fc.option(fc.integer({ min: 2000, max: 20_000 })),
    hasBorder: fc.boolean(),
  });
  const holds = fc.asyncProperty(scene, async ({ base, heat, hasBorder }) => {
    const value = (x, y) => {
      if (heat && x < 2 && y < 2) return base + heat + x + y;
      return hasBorder && y > 9 ? 0 : base + 2 * level(x);
    };
    const found = await reds(tiff('Uint16', value));
    const [darkest, brightest] = [found[5 * width], found[6 * width - 1]];
    expect(brightest - darkest).toBeGreaterThan(150);
    if (heat) expect(found[0] - brightest).toBeGreaterThan(70);
    if (hasBorder) expect(darkest - found.at(-1)).toBeGreaterThan(15);
  });
  await fc.assert(holds, { seed: 1, numRuns: 30 });
});

test('a small hot object stands out from a flat ground, with noise or inside fill', async () => {
  const isHot = (x, y) => x < 2 && y < 2;
  for (const bytes of [
    tiff('Uint16', (x, y) => (isHot(x, y) ? 7900 : 7700 + ((x * y) % 5))),
    tiff('Float32', (x, y) => (isHot(x, y) ? 60 : y > 9 ? -9999 : 20)),
  ]) {
    const found = await reds(bytes);
    expect(found[0] - Math.max(...found.slice(2 * width))).toBeGreaterThan(200);
  }
});

test('a full-range night scene is not brightened', async () => {
  const bytes = await png16((x, y) => [x < 3 && y < 2 ? 65_000 - 900 * (x + y) : 4 * level(x)]);
  expect(Buffer.from((await loadImage(bytes)).pixels.data)).toEqual(await sharp(bytes).raw().toBuffer());
});
