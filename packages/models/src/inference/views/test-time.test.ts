import { type Box, maskIou, rasterise } from '@det/core';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { channelFinder, paint } from '../../fixtures/channel-finder.ts';
import { createDetector } from '../../import/create.ts';
import { placeImage } from '../../network/preprocessing.ts';
import type { Detection } from '../detections.ts';
import { Detector } from '../detector.ts';
import { mergePasses, singlePass } from './test-time.ts';

const near = (box: Box, pixels: number) => (found: Detection) =>
  (['x1', 'y1', 'x2', 'y2'] as const).every((edge) => Math.abs(found.box[edge] - box[edge]) <= pixels);

const detection = (x1: number, score: number, classId = 0): Detection => ({
  ...{ label: 'thing', classId, score },
  box: { x1, y1: 0, x2: x1 + 10, y2: 10 },
});

test('at any scales, mirrored or not, an object is found once and where it is', async () => {
  const finder = channelFinder();
  const scales = fc.uniqueArray(fc.constantFrom(0.75, 1, 1.5, 2), { minLength: 1 });
  const [x, y] = [fc.integer({ min: 0, max: 40 }), fc.integer({ min: 0, max: 25 })];
  const property = fc.asyncProperty(
    x,
    y,
    scales,
    fc.boolean(),
    fc.boolean(),
    async (x1, y1, scales, flip, vote) => {
      const box = { x1, y1, x2: x1 + 20, y2: y1 + 16 };
      const { detections } = await finder.detect(paint(64, 45, [box]), { scales, flip, vote });
      expect(detections.map(near(box, 1))).toEqual([true]);
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 30 });
});

test('a larger scale finds what is too small at the own one, in tiles too', async () => {
  const [finder, box] = [channelFinder(), { x1: 40, y1: 20, x2: 43, y2: 23 }];
  for (const [side, tile] of [
    [64, false],
    [150, true],
  ] as const) {
    const image = paint(side, side, [box]);
    expect((await finder.detect(image, { tile })).detections).toEqual([]);
    const { detections } = await finder.detect(image, { tile, scales: [1, 2], flip: true });
    expect(detections.map(near(box, 0.5))).toEqual([true]);
  }
});

test("a mirrored pass's box and mask are turned back", async () => {
  // This one sees only the canvas's right half, so only the mirrored pass finds the triangle on the left.
  const { network, description } = channelFinder();
  const predict = network.predict.bind(network);
  network.predict = (images, options) => {
    const found = predict(images, options);
    const isLeft = found.boxes.slice(2, 0, 1).reshape(found.classes.shape).less(32).cast('i32');
    return { ...found, classes: found.classes.sub(isLeft) };
  };
  const finder = new Detector(network, description, { threads: 1 });
  const image = paint(64, 64, []);
  for (let y = 10; y < 34; y++) for (let x = 4; x <= y - 6; x++) image.data[3 * (64 * y + x)] = 255;
  expect((await finder.detect(image)).detections).toEqual([]);
  const [{ box, mask }] = (await finder.detect(image, { flip: true })).detections;
  expect(box).toEqual({ x1: 4, y1: 10, x2: 28, y2: 34 });
  expect(maskIou(mask, rasterise([[4, 10, 28, 34, 4, 34]], image))).toBeGreaterThan(0.85);
});

test('proposals are scaled and mirrored with their image', () => {
  const { network, preprocessing } = channelFinder();
  const image = { pixels: paint(64, 32, []), width: 64, height: 32 };
  const { placed } = placeImage(network, preprocessing, image, Float32Array.of(1, 2, 11, 22), {
    zoom: 2,
    mirrored: true,
  });
  expect([...placed.proposals]).toEqual([106, 4, 126, 44]);
});

test('the boxes that vote are those of one class from IoU 0.5, weighted by score', () => {
  const found = [detection(0, 0.6), detection(2, 0.2), detection(1, 0.5, 1), detection(5, 0.1)];
  const merged = mergePasses([found], { ...singlePass, vote: true, nms: 0.3 });
  expect(merged).toEqual([detection((2 * 0.2) / 0.8, 0.6), detection(1, 0.5, 1)]);
});

test('without NMS, two passes still report an object once, and so does voting', () => {
  const passes = [[detection(0, 0.9), detection(3, 0.8)], [detection(0.2, 0.7)]];
  expect(mergePasses(passes, { ...singlePass, nms: 1 })).toEqual(passes[0]);
  expect(mergePasses([passes[0]], { ...singlePass, vote: true, nms: 1 })).toHaveLength(1);
});

const create = (name: string, config = {}) =>
  createDetector(name, { classes: ['a'], weights: 'none', size: 64, config: { stemChannels: 4, ...config } });
const picture = paint(64, 48, [{ x1: 5, y1: 5, x2: 30, y2: 40 }]);

test('a model of a fixed size shrinks an image on its canvas, and refuses to enlarge it', async () => {
  const detector = await create('ssd300-resnet18');
  const { canvas, placed } = placeImage(
    detector.network,
    detector.preprocessing,
    { pixels: picture, width: 64, height: 48 },
    undefined,
    { zoom: 0.5 },
  );
  expect([canvas.width, placed.width]).toEqual([64, 32]);
  await expect(detector.detect(picture, { scales: [1, 1.5] })).rejects.toThrow(/cannot exceed 1.*`tile`/);
});

test('Faster R-CNN+++ has all three by default, and each can be turned off', async () => {
  const detector = await create('faster-rcnn-resnet18-plus', { rpnWidth: 8, proposals: 20 });
  const detect = async (options = {}) =>
    (await detector.detect(picture, { threshold: 0, ...options })).detections;
  const usual = await detect();
  expect(await detect({ scales: [0.8, 1, 1.25], flip: true, vote: true })).toEqual(usual);
  for (const [name, value] of Object.entries(singlePass))
    expect(await detect({ [name]: value })).not.toEqual(usual);
});
