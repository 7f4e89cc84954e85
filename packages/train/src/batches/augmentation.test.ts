import { IGNORED, NOTHING, rasterise } from '@det/core';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { noAugmentation } from './augmentation.ts';
import { drawColour } from './colour.ts';
import { batchesOf, modelOf, objectOf, render, sampleOf } from './fixtures/painted.ts';

const inBox = ({ x1, y1, x2, y2 }, x, y, margin = 0) =>
  x > x1 - margin && x < x2 + margin && y > y1 - margin && y < y2 + margin;

// Each shape is painted in its class's channel: a box, an L as a polygon, and the same L as RLE.
const box = { x1: 10, y1: 12, x2: 50, y2: 44 };
const ell = [60, 10, 76, 10, 76, 54, 110, 54, 110, 70, 60, 70];
const ellBox = { x1: 60, y1: 10, x2: 110, y2: 70 };
const inEll = (x, y) => inBox(ellBox, x, y) && (x < 76 || y > 54);
const samples = [
  { width: 120, height: 80 },
  { width: 120, height: 150 },
  // This one is shrunk as it is decoded.
  { width: 300, height: 280 },
].map((size, index) =>
  sampleOf(
    size,
    [
      objectOf(box),
      objectOf(ellBox, { classId: 1, segmentation: index === 1 ? rasterise([ell], size) : [ell] }),
    ],
    (x, y, channel) => 255 * [inBox(box, x, y), inEll(x, y), 0][channel],
  ),
);

const flips = { flip: 0.5, flipVertical: 0.5 };
const affine = { ...flips, rotate: 180, shear: 15, translate: 0.3, zoom: [0.7, 1.6] };

test.each([
  ['windows', { ...flips, jitter: 0.2, zoomOut: 0.3, crop: 0.7, scale: [0.8, 1.2] }],
  ['affine maps', affine],
  ['large-scale jitter', { zoom: [0.1, 2] }],
  ['mosaic', { ...flips, mosaic: 1 }],
  ['mosaic, mixup and affine maps together', { ...affine, mosaic: 0.7, mixup: 0.7 }],
])('under %s, paint lies only in labels, and labels are tight on paint', async (_, augmentation) => {
  let tight = 0;
  await fc.assert(
    fc.asyncProperty(fc.integer(), fc.nat(20), async (seed, step) => {
      const batch = await batchesOf(samples, augmentation, { seed }).at(step);
      const [pixels, { width, height }, [{ objects }]] = [await render(batch), batch.canvas, batch.images];
      for (const classId of [0, 1]) {
        const own = objects.filter((object) => object.classId === classId);
        const lit = Array.from({ length: width * height }, (_, at) => ({
          x: (at % width) + 0.5,
          y: Math.floor(at / width) + 0.5,
          value: pixels[3 * at + classId],
        })).filter(({ value }) => value > 1);
        // Enlarging blurs an edge over as many pixels.
        const blur = Math.max(1, ...batch.images[0].pieces.map(({ transform: [a, b] }) => Math.hypot(a, b)));
        const stray = lit.filter(
          ({ x, y, value }) => value > 140 && !own.some((object) => inBox(object.box, x, y, blur / 2)),
        );
        expect(stray).toEqual([]);
        for (const { box: label, crowd } of own) {
          if (crowd) continue;
          const within = lit.filter(({ x, y }) => inBox(label, x, y, 1));
          const gaps = ['x1', 'y1', 'x2', 'y2'].map((edge) =>
            Math.min(...within.map((pixel) => Math.abs(pixel[edge[0]] - label[edge]))),
          );
          expect(Math.max(...gaps)).toBeLessThan(1.5);
          tight++;
        }
      }
    }),
    { seed: 1, numRuns: 40 },
  );
  expect(tight).toBeGreaterThan(40);
});

test('an object that is mostly cut away is ignored, and one that is gone leaves background', async () => {
  const [kinds, batches] = [new Set(), batchesOf([samples[0]], { translate: 1 })];
  for (let step = 0; step < 60; step++) {
    const { images, inputs } = await batches.at(step);
    const [a, , c, , e, f] = images[0].pieces[0].transform;
    const shown = (from, to, side) => Math.max(0, Math.min(to, side) - Math.max(from, 0)) / (to - from);
    const share =
      shown(a * box.x1 + c, a * box.x2 + c, images[0].width) *
      shown(e * box.y1 + f, e * box.y2 + f, images[0].height);
    const row = images[0].objects.findIndex(({ classId }) => classId === 0);
    const label = inputs.labels.data[row] ?? NOTHING;
    expect(label).toBe(share >= 0.5 ? 0 : share > 0 ? IGNORED : NOTHING);
    kinds.add(inputs.labels.data.every((value) => value === NOTHING) ? 'empty' : label);
  }
  expect(kinds).toEqual(new Set([0, IGNORED, NOTHING, 'empty']));
});

test('a proposal on an object stays on it, and pieces take turns', async () => {
  const proposals = Float32Array.of(...Object.values(box), 0, 0, 120, 80);
  const model = modelOf({ proposals: { detection: 9, training: 12 } });
  const sample = { ...samples[0], objects: [objectOf(box)], proposals };
  const batches = batchesOf([sample], { ...flips, zoom: [0.5, 1.5], mosaic: 1 }, { model });
  for (let step = 0; step < 10; step++) {
    const { images, inputs } = await batches.at(step);
    const boxes = images[0].objects.flatMap((object) => Object.values(object.box));
    expect(inputs.proposals.shape).toEqual([1, 12, 4]);
    expect([...inputs.proposals.data.subarray(0, boxes.length)]).toEqual(
      boxes.map((value) => expect.closeTo(value, 3)),
    );
    expect(images[0].proposals.length).toBe(boxes.length + 4 * 4);
  }
});

test('a mosaic fills its frame, and mixup keeps the brightness', async () => {
  const grey = samples.map((sample) => sampleOf(sample, [], () => 100));
  const batches = batchesOf(grey, { mosaic: 0.5, mixup: 0.5 });
  const counts = new Set();
  for (let step = 0; step < 30; step++) {
    const batch = await batches.at(step);
    const [{ width, height, pieces }] = batch.images;
    const wrong = (await render(batch)).filter((value, at) => {
      const [x, y] = [Math.floor(at / 3) % batch.canvas.width, Math.floor(at / 3 / batch.canvas.width)];
      return Math.abs(value - (x < width && y < height ? 100 : 0)) > 0.01;
    });
    expect(wrong.length).toBe(0);
    counts.add(pieces.length);
  }
  expect(counts).toEqual(new Set([1, 2, 4, 5, 8]));
});

test('colours change only as asked', () => {
  const extreme = { between: (_, high) => high };
  const apply = (options, rgb) => {
    const map = drawColour({ ...noAugmentation, ...options }, extreme);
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
