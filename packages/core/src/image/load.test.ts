import { mkdtempSync } from 'node:fs';
import { rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import sharp, { type Sharp } from 'sharp';
import { afterAll, describe, expect, test } from 'vitest';
import { checkImage } from './check.ts';
import { loadImage, type Pixels, probeImage } from './load.ts';

const folder = mkdtempSync(join(tmpdir(), 'det-load-'));
afterAll(() => rm(folder, { recursive: true }));

async function save(bytes: Uint8Array | string): Promise<string> {
  const path = join(folder, 'é [1].JPG');
  await writeFile(path, bytes);
  return path;
}

function paint(width: number, height: number, colour: (x: number, y: number) => number[]): Pixels {
  const data = new Uint8Array(width * height * 3);
  for (let i = 0; i < width * height; i++) data.set(colour(i % width, Math.floor(i / width)), i * 3);
  return { data, width, height };
}

const open = ({ data, width, height }: Pixels) => sharp(data, { raw: { width, height, channels: 3 } });
const blank = (width: number, height: number) =>
  sharp({ create: { width, height, channels: 3, background: '#789' } });

function meanDifference(a: Pixels, b: Pixels): number {
  expect([a.width, a.height, a.data.length]).toEqual([b.width, b.height, b.data.length]);
  return a.data.reduce((sum, value, i) => sum + Math.abs(value - b.data[i]), 0) / a.data.length;
}

const colourful = paint(48, 32, (x, y) => [80 + 2 * x, 80 + 3 * y, 120]);
const grey = paint(48, 32, (x, y) => Array(3).fill(3 * x + 2 * y));

describe('formats', () => {
  test.each<[string, Pixels, (image: Sharp) => Sharp, number]>([
    ['PNG', colourful, (image) => image.png(), 0],
    ['grey', grey, (image) => image.toColourspace('b-w').png(), 0],
    ['grey with alpha', grey, (image) => image.toColourspace('b-w').ensureAlpha(1).png(), 0],
    ['palette', colourful, (image) => image.png({ palette: true }), 3],
    ['opaque alpha', colourful, (image) => image.ensureAlpha(1).png(), 0],
    ['16-bit', colourful, (image) => image.toColourspace('rgb16').png(), 1],
    ['16-bit grey', grey, (image) => image.toColourspace('grey16').png(), 1],
    ['CMYK', colourful, (image) => image.toColourspace('cmyk').jpeg({ quality: 95 }), 6],
    ['progressive', colourful, (image) => image.jpeg({ progressive: true }), 3],
    ['WebP', colourful, (image) => image.webp({ lossless: true }), 0],
    ['TIFF', colourful, (image) => image.tiff({ compression: 'lzw' }), 0],
    ['AVIF', colourful, (image) => image.avif({ quality: 90, effort: 0 }), 3],
  ])('%s gives its RGB form, shrunk or not', async (_, source, encode, tolerance) => {
    const path = await save(await encode(open(source)).toBuffer());
    expect(meanDifference((await loadImage(path)).pixels, source)).toBeLessThanOrEqual(tolerance);
    expect(await probeImage(path)).toEqual({ width: 48, height: 32 });
    await checkImage(path);
    const { pixels } = await loadImage(path, { needed: () => ({ width: 12, height: 8 }) });
    const data = await open(source).resize(pixels.width).raw().toBuffer();
    expect(meanDifference(pixels, { ...pixels, data })).toBeLessThanOrEqual(tolerance + 1);
  });

  test.each([
    [1, 1],
    [10_000, 20],
    [8000, 6000],
  ])('%i×%i loads', async (width, height) => {
    const path = await save(await blank(width, height).jpeg({ optimiseCoding: false }).toBuffer());
    await checkImage(path);
    expect((await loadImage(path)).pixels.data.length).toBe(width * height * 3);
  });
});

describe('geometry', () => {
  /** The stored form of an upright image, from the EXIF standard's table. */
  function stored({ data, width, height }: Pixels, orientation: number): Sharp {
    const turned = orientation > 4;
    const pixels = paint(turned ? height : width, turned ? width : height, (column, row) => {
      const [u, v] = turned ? [row, column] : [column, row];
      const x = [2, 3, 6, 7].includes(orientation) ? width - 1 - u : u;
      const y = [3, 4, 7, 8].includes(orientation) ? height - 1 - v : v;
      return [0, 1, 2].map((c) => data[(y * width + x) * 3 + c]);
    });
    return open(pixels).withMetadata({ orientation });
  }

  test.each([1, 2, 3, 4, 5, 6, 7, 8])('EXIF orientation %i comes out upright', async (orientation) => {
    const path = await save(await stored(colourful, orientation).jpeg().toBuffer());
    expect(meanDifference((await loadImage(path)).pixels, colourful)).toBeLessThan(3);
    expect(await probeImage(path)).toEqual({ width: 48, height: 32 });
  });

  test.each([0, 9])('the invalid orientation %i means upright', async (value) => {
    const bytes = await open(colourful).withMetadata({ orientation: 6 }).jpeg().toBuffer();
    bytes[bytes.indexOf(Buffer.from('120103000100000006', 'hex')) + 8] = value;
    expect(meanDifference((await loadImage(bytes)).pixels, colourful)).toBeLessThan(3);
  });

  /** The centre of the brightness, as fractions of the width and height. */
  function centroid({ data, width, height }: Pixels): number[] {
    let [mass, x, y] = [0, 0, 0];
    for (let i = 0; i < width * height; i++) {
      mass += data[i * 3];
      x += data[i * 3] * ((i % width) + 0.5);
      y += data[i * 3] * (Math.floor(i / width) + 0.5);
    }
    return [x / mass / width, y / mass / height];
  }

  test('shrinking keeps the extent', async () => {
    const side = fc.integer({ min: 300, max: 500 });
    const cases = fc.record({
      sides: fc.oneof(
        fc.tuple(side, side),
        fc.tuple(side, side).map((sides) => sides.map((n) => n & ~7)),
      ),
      factor: fc.integer({ min: 4, max: 22 }),
      orientation: fc.integer({ min: 1, max: 8 }),
      format: fc.constantFrom('jpeg', 'jpeg', 'png', 'webp'),
    });
    const property = fc.asyncProperty(
      cases,
      async ({ sides: [width, height], factor, orientation, format }) => {
        const spot = paint(width, height, (x, y) =>
          Array(3).fill(255 * Math.exp(-((x / width - 0.75) ** 2 + (y / height - 0.7) ** 2) / 0.01)),
        );
        const bytes = await stored(spot, orientation).toFormat(format, { quality: 100 }).toBuffer();
        const needed = (w: number, h: number) => ({
          width: Math.floor(w / factor),
          height: Math.floor(h / factor),
        });
        const { pixels, ...size } = await loadImage(bytes, { needed });
        expect(size).toEqual({ width, height });
        expect([pixels.width, pixels.height]).toEqual(Object.values(needed(width, height)).map((n) => 2 * n));
        const [found, truth] = [pixels, spot].map(centroid);
        expect(Math.abs(found[0] - truth[0]) * pixels.width).toBeLessThan(0.1);
        expect(Math.abs(found[1] - truth[1]) * pixels.height).toBeLessThan(0.1);
      },
    );
    await fc.assert(property, { seed: 1, numRuns: 25, endOnFailure: true });
  });

  test('an image under four times the needed size is left whole', async () => {
    const needed = () => ({ width: 12, height: 9 });
    const { pixels } = await loadImage(await open(colourful).png().toBuffer(), { needed });
    expect(meanDifference(pixels, colourful)).toBe(0);
  });
});

describe('ownership', () => {
  test('a buffer may change right after the call', async () => {
    const bytes = await open(colourful).png().toBuffer();
    const data = Buffer.from(colourful.data);
    const pending = [loadImage(bytes), loadImage({ ...colourful, data })];
    bytes.fill(0);
    data.fill(0);
    for (const { pixels } of await Promise.all(pending)) expect(meanDifference(pixels, colourful)).toBe(0);
  });

  test.each(['jpeg', 'webp', 'tiff', 'gif', 'avif'] as const)(
    'a rewritten %s is read afresh',
    async (format) => {
      for (const width of [5, 6]) {
        const path = await save(await blank(width, 4).toFormat(format, { tile: true }).toBuffer());
        expect([(await probeImage(path)).width, (await loadImage(path)).width]).toEqual([width, width]);
      }
    },
  );

  test("sharp's cache stays on, and does not keep a large image's decoder", async () => {
    const bytes = await blank(8000, 4001).jpeg({ optimiseCoding: false }).toBuffer();
    await loadImage(bytes, { needed: () => ({ width: 80, height: 40 }) });
    expect(sharp.cache()).toMatchObject({ items: { max: 100, current: 0 }, memory: { max: 50 } });
  });
});

describe('bad input', () => {
  const busy = paint(300, 203, (x, y) => [x * y, x * x + y, x ^ y]);

  test('among concurrent decodes, a cut JPEG always fails and one with stray bytes always loads', async () => {
    const bytes = await open(busy).jpeg().toBuffer();
    const scan = bytes.indexOf(Buffer.of(0xff, 0xda));
    const padded = Buffer.concat([bytes.subarray(0, scan), Buffer.of(1, 2, 3), bytes.subarray(scan)]);
    const checks = Array.from({ length: 50 }, () => [
      expect(loadImage(bytes.subarray(0, 3000))).rejects.toThrow('truncated or corrupt'),
      loadImage(padded),
    ]);
    await Promise.all(checks.flat());
  });

  test('a cut JPEG that was closed or filled up loads as damaged, and one with a trailer does not', async () => {
    const bytes = await open(busy).jpeg().toBuffer();
    const half = bytes.subarray(0, bytes.length / 2);
    for (const rest of [bytes.subarray(-2), Buffer.alloc(10 * bytes.length)])
      expect((await loadImage(Buffer.concat([half, rest]))).damaged).toBe(true);
    // An MPO's other pictures follow the first.
    for (const trailer of [Buffer.alloc(99), await blank(9, 9).jpeg().toBuffer()])
      expect(await loadImage(Buffer.concat([bytes, trailer]))).toEqual(await loadImage(bytes));
  });

  test.each(['jpeg', 'png', 'webp', 'tiff', 'gif'] as const)('a truncated %s is named', async (format) => {
    const bytes = await open(busy).toFormat(format, { effort: 1 }).toBuffer();
    for (const kept of [0.1, 0.5, 0.9, 0.995]) {
      const path = await save(bytes.subarray(0, bytes.length * kept));
      for (const read of [loadImage, checkImage, (file) => checkImage(file, { quick: true })])
        await expect(read(path)).rejects.toThrow(`Cannot read image ${path}`);
    }
  });

  test.each([
    ['it is empty', ''],
    ['it is not a JPEG', '<html>404</html>'],
    ['it is not a JPEG', '<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>'],
    ['HEIC format, which det cannot decode. Convert it', '\0\0\0\x18ftypheic\0\0\0\0mif1heic'],
    ['HEIC format', '\0\0\0\x18ftypmif1\0\0\0\0mif1heic'],
    ['Netpbm (PPM, PGM or PBM) format', 'P6 1 1 255 abc'],
    ['JPEG 2000 format', '\0\0\0\fjP  \r\n'],
  ])('says "%s"', async (message, content) => {
    const path = await save(content);
    const refusal = { name: 'ImageError', reason: 'unreadable', message: expect.stringContaining(message) };
    for (const read of [loadImage, probeImage, checkImage])
      await expect(read(path)).rejects.toMatchObject(refusal);
  });

  test.each(['jpeg', 'png', 'webp', 'tiff', 'gif', 'avif'] as const)(
    'a %s is held to `maxPixels`',
    async (format) => {
      const bytes = await open(colourful).toFormat(format, { effort: 1 }).toBuffer();
      const refusal = { reason: 'too-large', message: expect.stringContaining('limit of 1535 pixels') };
      for (const input of [bytes, await save(bytes), colourful]) {
        for (const read of [loadImage, probeImage]) {
          expect(await read(input, { maxPixels: 48 * 32 })).toMatchObject({ width: 48, height: 32 });
          await expect(read(input, { maxPixels: 48 * 32 - 1 })).rejects.toMatchObject(refusal);
        }
      }
    },
  );

  test.each([loadImage, probeImage, checkImage])(
    '%o names a missing file, a folder and a huge image',
    async (read) => {
      await expect(read(join(folder, 'none.jpg'))).rejects.toThrow('none.jpg: it does not exist');
      await expect(read(folder)).rejects.toThrow('it is a folder');
      const bytes = await blank(8, 8).jpeg().toBuffer();
      const frameHeader = bytes.indexOf(Buffer.of(0xff, 0xc0));
      for (const offset of [5, 7]) bytes.writeUInt16BE(15_000, frameHeader + offset);
      await expect(read(await save(bytes))).rejects.toThrow('limit of 200 megapixels');
    },
  );

  test.each([
    [{ data: new Uint8Array(16), width: 2, height: 2 }, 'That is RGBA'],
    [{ data: new Uint8Array(4), width: 2, height: 2 }, 'expected 12 bytes for 2×2 RGB pixels but received 4'],
    [{ data: new Uint8Array(0), width: 0, height: 2 }, 'positive integers'],
    [{ data: new Float32Array(3), width: 1, height: 1 }, 'expected a path, encoded bytes or'],
    [undefined, 'received undefined'],
  ])('refuses bad raw pixels (%#)', async (input, message) => {
    await expect(loadImage(input as Pixels)).rejects.toThrow(message);
  });
});
