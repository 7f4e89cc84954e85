import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { loadImage, type Pixels, rasterise } from '@det/core';
import { Budget } from '@det/core/internal';
import fc from 'fast-check';
import sharp from 'sharp';
import { expect, onTestFinished, test, vi } from 'vitest';
import { drawDetections } from './draw.ts';
import { layOutOverlay } from './overlay.ts';
import { textSvg } from './text.ts';

const white = (width: number, height: number) => ({
  data: new Uint8Array(width * height * 3).fill(255),
  width,
  height,
});
const colourAt = ({ data, width }: Pixels, x: number, y: number) =>
  [0, 1, 2].map((c) => data[(y * width + x) * 3 + c]);
const cat = { label: 'cat', classId: 0, score: 0.9, box: { x1: 20, y1: 30, x2: 100, y2: 80 } };

test('outlines boxes in their class colours on the upright image', async () => {
  const turned = await sharp(white(100, 240).data, { raw: { width: 100, height: 240, channels: 3 } })
    .withMetadata({ orientation: 6 })
    .jpeg()
    .toBuffer();
  const dog = { ...cat, classId: 1, box: { x1: 150, y1: 30, x2: 500, y2: 80 } };
  const { pixels } = await loadImage(await drawDetections(turned, [cat, dog]));
  expect([pixels.width, pixels.height]).toEqual([240, 100]);
  expect(colourAt(pixels, 20, 60)).toEqual([0xff, 0x6b, 0x6b]);
  expect(colourAt(pixels, 239, 60)).toEqual([0x38, 0xbd, 0xf8]);
  expect(colourAt(pixels, 60, 60)).toEqual([255, 255, 255]);
});

test('markup and control characters in a name stay text', async () => {
  const detections = [{ ...cat, label: '<script>&\0\n\ud800\uffff' }];
  const [{ text }] = layOutOverlay(white(300, 100), detections).marks[0].caption.pieces;
  expect(textSvg(text, 10)).toContain(`>&#60;script&#62;&#38;${'\ufffd'.repeat(4)}</text>`);
  await drawDetections(white(300, 100), detections);
});

test('a caption has the id, the label and the score, lettered as SVG would have it', async () => {
  const [picture, tracked] = [white(1200, 900), { ...cat, trackId: 17 }];
  const { fontSize, marks } = layOutOverlay(picture, [tracked]);
  const { x1, y1, x2, y2 } = marks[0].caption.place;
  const region = { left: x1, top: y1, width: x2 - x1, height: y2 - y1 };
  const drawn = await sharp(await drawDetections(picture, [tracked]))
    .extract(region)
    .raw()
    .toBuffer();
  const font = `font-family="DejaVu Sans Mono, Menlo, Consolas, Liberation Mono, monospace" font-size="${fontSize}"`;
  async function differenceFrom(caption: string) {
    const letters = [...caption].map(
      (letter, at) =>
        `<text x="${Math.round((0.3 + 0.61 * at) * fontSize)}" y="${Math.round(1.02 * fontSize)}">${letter}</text>`,
    );
    const svg = `<svg width="${region.width}" height="${region.height}" ${font} font-weight="bold" fill="#0b1020">${letters.join('')}</svg>`;
    const expected = await sharp(Buffer.from(svg)).flatten({ background: '#ff6b6b' }).raw().toBuffer();
    return expected.reduce((sum, value, at) => sum + Math.abs(value - drawn[at]), 0);
  }
  expect(await differenceFrom('#17 cat 0.90')).toBeLessThan((await differenceFrom('#71 cat 0.09')) / 4);
});

test('any name and box draws on any image, with the caption inside it', async () => {
  const side = fc.integer({ min: 1, max: 300 });
  const edge = fc.double({ min: -100, max: 400, noNaN: true });
  const box = fc.record({ x1: edge, y1: edge, x2: edge, y2: edge });
  const detection = fc.record({
    label: fc.string({ unit: 'binary', maxLength: 80, size: 'max' }),
    classId: fc.nat(),
    box,
  });
  const property = fc.asyncProperty(side, side, fc.array(detection), async (width, height, drawn) => {
    const detections = drawn.map((fields) => ({ ...fields, score: 0.5 }));
    const { marks } = layOutOverlay({ width, height }, detections);
    for (const { x1, y1, x2, y2 } of marks.flatMap(({ caption }) => caption?.place ?? [])) {
      expect(Math.min(x1, y1, width - x2, height - y2)).toBeGreaterThanOrEqual(0);
    }
    expect(await loadImage(await drawDetections(white(width, height), detections))).toMatchObject({
      width,
      height,
    });
  });
  await fc.assert(property, { seed: 1, numRuns: 30 });
});

test('writes the format of the extension', async () => {
  const folder = await mkdtemp(join(tmpdir(), 'det-draw-'));
  onTestFinished(() => rm(folder, { recursive: true }));
  const draw = (name: string) => drawDetections(white(120, 90), [cat], join(folder, 'new', name));
  for (const format of ['png', 'JPEG', 'webp', 'tiff']) {
    await draw(`a.${format}`);
    const header = await sharp(join(folder, 'new', `a.${format}`)).metadata();
    expect(header).toMatchObject({ format: format.toLowerCase(), channels: 3 });
  }
  await expect(draw('a.txt')).rejects.toThrow('a.txt: expected a name ending in one of .png');
});

test("tints a mask's pixels in its class's colour, and leaves the caller's pixels alone", async () => {
  const picture = white(120, 90);
  const triangle = [[30, 50, 90, 50, 30, 75]];
  for (const mask of [triangle, rasterise(triangle, picture)]) {
    const { pixels } = await loadImage(await drawDetections(picture, [{ ...cat, mask }]));
    expect(colourAt(pixels, 40, 55)).toEqual([255, 188, 188]);
    expect(colourAt(pixels, 80, 70)).toEqual([255, 255, 255]);
  }
  expect(picture.data.every((value) => value === 255)).toBe(true);
  const other = { ...cat, mask: rasterise(triangle, { width: 90, height: 120 }) };
  await expect(drawDetections(picture, [other])).rejects.toThrow(
    'the mask is 90×120, but the image is 120×90',
  );
});

test('a drawing waits for room for its pixels, and its buffer may change meanwhile', async () => {
  const picture = white(120, 100);
  const expected = await drawDetections(picture, [cat]);
  const take = vi.spyOn(Budget.prototype, 'take');
  onTestFinished(() => take.mockRestore());
  const drawn = drawDetections(picture, [cat]);
  picture.data.fill(0);
  expect(await drawn).toEqual(expected);
  expect(take.mock.calls).toEqual([[120 * 100]]);
});

test('options choose the parts, the colours and the width of lines', async () => {
  const picture = white(120, 90);
  const masked = { ...cat, mask: [[30, 50, 90, 50, 30, 75]] };
  const draw = async (options) => (await loadImage(await drawDetections(picture, [masked], options))).pixels;
  const bare = await draw({ boxes: false, captions: false, masks: false });
  expect(new Set(bare.data)).toEqual(new Set([255]));
  const thick = await draw({ lineWidth: 10, colours: { cat: '#000080' } });
  expect([15, 24].map((x) => colourAt(thick, x, 40).join())).toEqual(['0,0,128', '0,0,128']);
  const { pieces, place } = layOutOverlay(picture, [cat], { scores: false, fontSize: 20 }).marks[0].caption;
  expect([pieces.map(({ text }) => text), place.y2 - place.y1]).toEqual([['cat'], 27]);
  const [first, second] = layOutOverlay(picture, [cat, cat], { colourBy: 'object' }).marks;
  expect(first.colour).not.toEqual(second.colour);
  await expect(draw({ colours: { cat: 'red' } })).rejects.toThrow("a colour such as '#ff8800'");
});

test('an object that fills a small picture still has its caption', () => {
  const filling = { ...cat, box: { x1: 0, y1: 0, x2: 100, y2: 16 } };
  expect(layOutOverlay(white(100, 16), [filling]).marks[0].caption.place).toMatchObject({ x1: 0, y1: 0 });
});

test('blurring leaves no detail in a box, and changes nothing outside it', async () => {
  const picture = white(120, 90);
  picture.data = picture.data.map((_, at) => (Math.floor(at / 3) % 4 < 2 ? 0 : 200));
  const box = { x1: 20.5, y1: -30, x2: 99.5, y2: 80 };
  const { pixels } = await loadImage(await drawDetections(picture, [{ ...cat, box }], { blur: true }));
  const isRight = pixels.data.every((value, at) => {
    const [x, y] = [Math.floor(at / 3) % 120, Math.floor(at / 360)];
    return x >= 20 && x < 100 && y < 80 ? value === 100 : value === picture.data[at];
  });
  expect(isRight).toBe(true);
  const broken = [{ ...cat, box: { ...box, x1: NaN } }];
  await expect(drawDetections(picture, broken, { blur: true })).rejects.toThrow('detections[0].box.x1');
});
