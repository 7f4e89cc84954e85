import { prepareImages, Random, tensor } from '@det/core';
import { imageArguments } from '@det/models';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { vary } from './augmentation.ts';
import { drawColour } from './colour.ts';

const none = {
  flip: 0,
  scale: [1, 1],
  scaleEvery: 1,
  jitter: 0,
  zoomOut: 0,
  crop: 0,
  exposure: 1,
  contrast: 1,
  saturation: 1,
  hue: 0,
};
const side = 64;

async function render(image) {
  const { placements } = imageArguments([image]);
  return prepareImages([tensor(image.pixels.data)], tensor(placements.data, placements.shape), {
    ...{ width: side, height: side, mean: [0, 0, 0], deviation: [255, 255, 255], antialias: true },
    variations: tensor(image.variation, [1, 16]),
  }).data();
}

test('a box stays on its object through every window and mirroring, also of a shrunk image', async () => {
  const [width, height] = [120, 80];
  const box = { x1: 20, y1: 30, x2: 70, y2: 64 };
  const isLit = (x, y) => x >= box.x1 && x < box.x2 && y >= box.y1 && y < box.y2;
  const data = new Uint8Array(width * height * 3).map(
    (_, at) => 255 * isLit(Math.floor(at / 3) % width, Math.floor(at / 3 / width)),
  );
  const doubled = Object.fromEntries(Object.entries(box).map(([corner, value]) => [corner, 2 * value]));
  const sample = {
    width: 2 * width,
    height: 2 * height,
    objects: [{ box: doubled, classId: 0, crowd: false }],
  };
  const windows = new Set();
  await fc.assert(
    fc.asyncProperty(fc.integer(), async (seed) => {
      const augmentation = { ...none, flip: 0.5, jitter: 0.2, zoomOut: 0.5, crop: 0.7 };
      const image = vary(
        sample,
        { data, width, height },
        augmentation,
        () => ({ width: side, height: side }),
        new Random(seed),
      );
      windows.add(`${image.variation}`);
      const pixels = await render(image);
      const lit = Array.from({ length: side * side }, (_, at) => at).filter((at) => pixels[3 * at] > 0.5);
      const [xs, ys] = [lit.map((at) => at % side), lit.map((at) => Math.floor(at / side))];
      const seen = {
        x1: Math.min(...xs),
        y1: Math.min(...ys),
        x2: Math.max(...xs) + 1,
        y2: Math.max(...ys) + 1,
      };
      for (const corner of Object.keys(seen))
        expect(Math.abs(seen[corner] - image.objects[0].box[corner])).toBeLessThan(0.6);
    }),
    { seed: 1, numRuns: 60 },
  );
  expect(windows.size).toBeGreaterThan(30);
});

test('colours change only as asked', () => {
  const extreme = { between: (_, high) => high };
  const apply = (options, rgb) => {
    const map = drawColour({ ...none, ...options }, extreme);
    return [0, 4, 8].map(
      (row) => Math.round(rgb.reduce((sum, value, from) => sum + value * map[row + from], map[row + 3])) + 0,
    );
  };
  expect(apply({}, [10, 100, 200])).toEqual([10, 100, 200]);
  expect(apply({ hue: 1 / 3 }, [200, 0, 0])).toEqual([0, 200, 0]);
  expect(apply({ exposure: 2 }, [10, 50, 100])).toEqual([20, 100, 200]);
  expect(apply({ contrast: 3 }, [100, 128, 150])).toEqual([45, 129, 195]);
  expect(apply({ saturation: 2 }, [100, 0, 0])).toEqual([170, -30, -30]);
  expect(apply({ saturation: 2, hue: 0.1 }, [90, 90, 90])).toEqual([90, 90, 90]);
});
