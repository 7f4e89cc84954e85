import { type Box, maskFromPixels, maskIou } from '@det/core';
import fc from 'fast-check';
import sharp from 'sharp';
import { describe, expect, test } from 'vitest';
import { channelFinder, paint } from '../../fixtures/channel-finder.ts';
import { createDetector } from '../../import/create.ts';
import { cutTiles, planTiles } from './tiles.ts';

const detector = channelFinder();
const box = (x1: number, y1: number, width: number, height: number): Box => ({
  x1,
  y1,
  x2: x1 + width,
  y2: y1 + height,
});

function iou(a: Box, b: Box): number {
  const area = ({ x1, y1, x2, y2 }: Box) => Math.max(x2 - x1, 0) * Math.max(y2 - y1, 0);
  const [x1, y1] = [Math.max(a.x1, b.x1), Math.max(a.y1, b.y1)];
  const shared = area({ x1, y1, x2: Math.min(a.x2, b.x2), y2: Math.min(a.y2, b.y2) });
  return shared / (area(a) + area(b) - shared);
}

/** Expects one detection for each of the boxes, and no other. It gives them in the boxes' order. */
async function expectFound(image, boxes: Box[], { finder = detector, ...options } = {}) {
  const { detections } = await finder.detect(image, { tile: true, nms: 1, ...options });
  const nearest = boxes.map(
    (truth) => detections.toSorted((a, b) => iou(b.box, truth) - iou(a.box, truth))[0],
  );
  expect(detections).toHaveLength(boxes.length);
  expect(new Set(nearest).size).toBe(boxes.length);
  for (const [index, truth] of boxes.entries()) {
    // The finder rounds to pixels of its canvas. This is one of them, in the coarsest tile that can see the object.
    const pixel = Math.min((truth.x2 - truth.x1) / 3, (truth.y2 - truth.y1) / 3, image.width / 64 || 0);
    for (const [corner, value] of Object.entries(truth))
      expect(Math.abs(nearest[index].box[corner] - value)).toBeLessThanOrEqual(pixel);
  }
  return nearest;
}

test('tiles are equal, cover the image, overlap as asked, and end with the whole image', async () => {
  const side = fc.integer({ min: 1, max: 400 });
  const share = fc.double({ min: 0.05, max: 0.6, noNaN: true });
  const holds = async (width, height, tile, overlap) => {
    const levels = planTiles({ width, height }, detector.preprocessing, { tile, overlap });
    const regions = [];
    for await (const view of cutTiles(paint(width, height, []), levels)) regions.push(view.region);
    expect(regions.at(-1)).toEqual(box(0, 0, width, height));
    const [{ columns, rows }] = levels;
    const finest = regions.slice(0, columns * rows);
    for (const [from, to, length] of [
      ['x1', 'x2', width],
      ['y1', 'y2', height],
    ]) {
      expect(new Set(finest.map((region) => region[to] - region[from]))).toEqual(
        new Set([Math.min(tile, length)]),
      );
      const starts = [...new Set(finest.map((region) => region[from]))];
      expect([starts[0], finest.at(-1)[to]]).toEqual([0, length]);
      for (let at = 1; at < starts.length; at++)
        expect(starts[at] - starts[at - 1]).toBeLessThanOrEqual(Math.ceil(tile * (1 - overlap)));
    }
  };
  await fc.assert(fc.asyncProperty(side, side, fc.integer({ min: 32, max: 200 }), share, holds), {
    seed: 1,
    numRuns: 50,
  });
});

describe('tiled detection', () => {
  test('finds exactly the small objects that plain detection misses, in any form of the image', async () => {
    const boxes = [box(0, 0, 5, 6), box(301, 97, 7, 5), box(494, 292, 6, 8)];
    const image = paint(500, 300, boxes);
    expect((await detector.detect(image)).detections).toEqual([]);
    const png = sharp(image.data, { raw: { width: 500, height: 300, channels: 3 } }).png();
    const turned = await png.rotate(-90).withMetadata({ orientation: 6 }).toBuffer();
    for (const input of [image, turned])
      expect((await expectFound(input, boxes)).map((found) => found.box)).toEqual(boxes);
  });

  test('finds each of three objects once, whatever their sizes and places', async () => {
    const side = fc.oneof(fc.integer({ min: 6, max: 30 }), fc.integer({ min: 30, max: 150 }));
    const object = fc.tuple(fc.nat(110), fc.nat(60), side, side).map((values) => box(...values));
    const apart = (boxes) => boxes.every((one, at) => iou(one, boxes[(at + 1) % 3]) < 0.3);
    const holds = async (boxes) => void (await expectFound(paint(260, 210, boxes), boxes));
    await fc.assert(fc.asyncProperty(fc.tuple(object, object, object).filter(apart), holds), {
      seed: 1,
      numRuns: 100,
      endOnFailure: true,
    });
  });

  test.each([
    ['touch', (at) => [box(at, 20, 14, 30), box(at + 14, 20, 14, 30)]],
    ['overlap by an IoU of 0.6', (at) => [box(at, 20, 32, 30), box(at + 8, 20, 32, 30)]],
    ['lie one inside the other', (at) => [box(at, 10, 50, 80), box(at + 20, 40, 10, 20)]],
  ])('keeps apart two objects of one class that %s, wherever the edges fall', async (_, pair) => {
    for (let at = 0; at < 110; at += 3) await expectFound(paint(200, 100, pair(at)), pair(at));
  });

  test('drops the lower of two boxes that overlap by more than `nms`', async () => {
    const image = paint(200, 100, [box(40, 20, 32, 30), box(46, 20, 32, 30)]);
    expect((await detector.detect(image, { tile: true, nms: 0.5 })).detections).toHaveLength(1);
  });

  test.each([
    ['cut by an edge', box(45, 45, 30, 24)],
    ['larger than a tile', box(30, 20, 330, 250)],
    ['too thin for any tile that holds all of it', box(20, 100, 360, 6)],
  ])('gives the whole box and mask of an object %s', async (_, truth) => {
    const image = paint(400, 300, [truth], { round: truth.y2 - truth.y1 > 6 });
    const [{ mask }] = await expectFound(image, [truth]);
    const red = image.data.filter((_, at) => at % 3 === 0);
    expect(maskIou(mask, maskFromPixels({ ...image, data: red }))).toBeGreaterThan(0.85);
  });

  test.each([
    [{ fit: 'stretch' }, {}],
    [{ fit: 'stretch', aspect: 2 }, {}],
    [{ size: 128, shorterSide: 64 }, {}],
    [{}, { tile: 100, overlap: 0.5 }],
  ])('works with the preprocessing %j and the options %j', async (preprocessing, options) => {
    const boxes = [box(30, 3, 200, 30), box(250, 20, 12, 14)];
    for (const height of [40, 300])
      await expectFound(paint(700, height, boxes), boxes, {
        finder: channelFinder(preprocessing),
        ...options,
      });
  });

  test('is plain detection for an image that fits one tile', async () => {
    const image = paint(60, 40, [box(5, 5, 20, 20)]);
    expect(await detector.detect(image, { tile: true })).toEqual(await detector.detect(image));
  });

  test('limits the detections of each tile by default, and of the image if asked', async () => {
    const config = { stemChannels: 4, channels: 8, depth: 1 };
    const noisy = await createDetector('retinanet-resnet18-fpn', {
      classes: ['a', 'b'],
      size: 64,
      weights: 'none',
      config,
    });
    const detect = async (options) =>
      (await noisy.detect(paint(200, 200, []), { tile: true, threshold: 0, ...options })).detections;
    const scores = (await detect({})).map(({ score }) => score);
    expect(scores.length).toBeGreaterThan(300);
    expect(scores).toEqual(scores.toSorted((a, b) => b - a));
    expect(await detect({ maxDetections: 7 })).toHaveLength(7);
  });

  test('refuses too many tiles from the header, and options that do not fit', async () => {
    const create = { width: 16, height: 16, channels: 3, background: 'black' };
    const header = await sharp({ create }).jpeg().toBuffer();
    for (const offset of [5, 7]) header.writeUInt16BE(9000, header.indexOf(Buffer.of(0xff, 0xc0)) + offset);
    await expect(detector.detect(header, { tile: true })).rejects.toMatchObject({
      reason: 'too-large',
      message: expect.stringMatching(
        /9000×9000 needs \d+ tiles of 64×64, and the limit is 10000. Choose a larger tile/,
      ),
    });
    await expect(detector.detect([], { overlap: 0.3 })).rejects.toThrow('`overlap` needs `tile`');
    await expect(detector.detect([], { tile: 8 })).rejects.toThrow(/at least 32 for tile/);
    await expect(detector.detect([], { tile: true, overlap: 20 })).rejects.toThrow(/at most 0.9 for overlap/);
  });
});
