import type { Box } from '@det/core';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { maxHiddenShare, placeCaptions } from './captions.ts';

const image = { width: 200, height: 150 };
const caption = { width: 40, height: 10 };
const boxAt = (x1: number, y1: number, width: number, height: number): Box => ({
  x1,
  y1,
  x2: x1 + width,
  y2: y1 + height,
});

function pixelsOf({ x1, y1, x2, y2 }: Box): number[] {
  const pixels = [];
  for (let y = y1; y < y2; y++) for (let x = x1; x < x2; x++) pixels.push(y * image.width + x);
  return pixels;
}

test('a caption sits on its box, and below it where another object or the edge is in the way', () => {
  const box = boxAt(50, 50, 20, 20);
  expect(placeCaptions([{ box, caption }], image)).toEqual([{ place: boxAt(50, 40, 40, 10), slot: 0 }]);
  const [below, none] = placeCaptions([{ box, caption }, { box: boxAt(52, 35, 14, 14) }], image);
  expect([below?.place, none]).toEqual([boxAt(50, 70, 40, 10), undefined]);
  expect(placeCaptions([{ box: boxAt(50, 0, 20, 20), caption }], image)[0]?.place.y1).toBe(20);
});

test('a box that fills the picture has its caption inside', () => {
  const [placed] = placeCaptions([{ box: boxAt(0, 0, 200, 150), caption }], image);
  expect(placed?.place).toEqual(boxAt(0, 0, 40, 10));
});

test('an object in the middle of a crowd gets a leader line from a clear place', () => {
  const crowd = [80, 90, 100].flatMap((x) => [60, 70, 80].map((y) => ({ box: boxAt(x, y, 10, 10) })));
  const [placed] = placeCaptions([{ ...crowd[4], caption }, ...crowd], image);
  expect(placed).toMatchObject({
    place: boxAt(90, 48, 40, 10),
    leader: [
      { x: 95, y: 58 },
      { x: 95, y: 70 },
    ],
  });
});

test('a caption stays where it was in the frame before', () => {
  const object = { box: boxAt(50, 50, 20, 20), caption };
  const [before] = placeCaptions([object, { box: boxAt(52, 35, 14, 14) }], image);
  expect(placeCaptions([{ ...object, slot: before?.slot }], image)).toEqual([before]);
});

test('counted pixel by pixel, captions never meet and leave nine tenths of every box', () => {
  const side = fc.integer({ min: 1, max: 60 });
  const object = fc.record({
    box: fc.tuple(fc.nat(140), fc.nat(90), side, side).map((values) => boxAt(...values)),
    caption: fc.record({ width: side, height: fc.integer({ min: 5, max: 12 }) }),
  });
  const property = fc.property(fc.array(object, { maxLength: 40, size: 'max' }), (objects) => {
    const places = placeCaptions(objects, image).flatMap((placed) => placed?.place ?? []);
    const covered = new Set(places.flatMap(pixelsOf));
    expect(covered.size).toBe(places.flatMap(pixelsOf).length);
    for (const { x1, y1, x2, y2 } of places)
      expect(Math.min(x1, y1, image.width - x2, image.height - y2)).toBeGreaterThanOrEqual(0);
    for (const pixels of objects.map(({ box }) => pixelsOf(box)))
      expect(pixels.filter((at) => covered.has(at)).length / pixels.length).toBeLessThan(
        maxHiddenShare + 1e-9,
      );
    if (objects.length <= 3) expect(places).toHaveLength(objects.length);
  });
  fc.assert(property, { seed: 1, numRuns: 60 });
});
