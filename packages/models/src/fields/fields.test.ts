// A field that det does not have needs only a line in the table. This one is a point, as shares of its box's sides.
import { tensor } from '@det/core';
import { expect, test } from 'vitest';
import { channelFinder, paint } from '../fixtures/channel-finder.ts';
import { paintDetections } from '../media/draw/paint.ts';
import { fields } from './fields.ts';

fields.push({
  name: 'point',
  output: 'points',
  mirror: ({ data: [x, y], shape }) => ({ data: Float32Array.of(1 - x, y), shape }),
  decode: ({ data: [x, y] }, { x1, y1, x2, y2 }) => [x1 + x * (x2 - x1), y1 + y * (y2 - y1)],
  merge: (pieces) => pieces.flat(),
  draw: ([x, y], { fill }) => fill({ x1: x, y1: y, x2: x + 1, y2: y + 1 }, 256),
});

function pointFinder() {
  const finder = channelFinder();
  const predict = finder.network.predict.bind(finder.network);
  finder.network.predict = (images, options) => {
    const found = predict(images, options);
    return {
      ...found,
      points: found.scores
        .unsqueeze(2)
        .mul(0)
        .add(tensor([0.25, 0.5], [2])),
    };
  };
  return finder;
}

test('a new field is decoded beside the mask, and drawn', async () => {
  const image = paint(64, 64, [{ x1: 8, y1: 8, x2: 56, y2: 56 }]);
  const { detections } = await pointFinder().detect(image);
  expect(detections).toMatchObject([{ point: [20, 32], mask: { size: [64, 64] } }]);
  await paintDetections(image, detections);
  const pixelAt = (x: number) => [...image.data.subarray(3 * (32 * 64 + x), 3 * (32 * 64 + x + 1))];
  expect(pixelAt(20)).toEqual([255, 107, 107]);
  expect(pixelAt(21)).not.toEqual(pixelAt(20));
});

test('a new field is merged from the pieces that tiles cut an object into', async () => {
  const image = paint(112, 64, [{ x1: 20, y1: 24, x2: 92, y2: 29 }]);
  const { detections } = await pointFinder().detect(image, { tile: 64 });
  expect(detections.map(({ point }) => point.length)).toEqual([4]);
});
