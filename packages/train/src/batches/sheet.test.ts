import { loadImage } from '@det/core';
import { expect, test } from 'vitest';
import { modelOf, objectOf, sampleOf } from './fixtures/painted.ts';
import { drawSamples, previewAugmentation } from './sheet.ts';

const box = { x1: 10, y1: 20, x2: 40, y2: 50 };
const triangle = [10, 20, 40, 50, 10, 50];
const greyOf = (value, objects = []) => sampleOf({ width: 96, height: 64 }, objects, () => value);

/** Reads the picture in a column and row of a sheet, whose pictures are `width` by `height`. */
async function pictureOf(sheet, width, height) {
  const { pixels } = await loadImage(sheet);
  return (column, row, x, y) => {
    const at = (24 + row * (height + 24) + y) * pixels.width + 8 + column * (width + 8) + x;
    return [...pixels.data.subarray(3 * at, 3 * at + 3)];
  };
}

test('samples are drawn in order, with boxes and masks in place', async () => {
  const samples = [greyOf(50), greyOf(100, [objectOf(box, { segmentation: [triangle] })]), greyOf(150)];
  const at = await pictureOf(await drawSamples(samples, ['<a & b>']), 480, 320);
  expect([at(0, 0, 5, 5), at(1, 0, 5, 5), at(0, 1, 5, 5)].map(([red]) => red)).toEqual([50, 100, 150]);
  expect(at(1, 0, 200, 150)).toEqual([0xff, 0x6b, 0x6b]);
  expect(at(1, 0, 80, 220)[0]).toBeGreaterThan(130);
  expect(at(1, 0, 170, 140)).toEqual([100, 100, 100]);
  await expect(drawSamples([], [])).rejects.toThrow(/1 to 100 samples/);
});

test("a preview has the model's own augmentation, true colours and moved labels", async () => {
  const preprocessing = { size: 96, mean: [120, 110, 100], deviation: [50, 60, 70] };
  const model = modelOf({ augmentation: { flip: 1 } }, preprocessing);
  const data = { classes: ['a'], splits: { train: [greyOf(200, [objectOf(box)])] } };
  const sheet = await previewAugmentation(model, data, { count: 1, augmentation: { scale: [1, 1] } });
  const at = await pictureOf(sheet, 96, 64);
  expect(at(0, 0, 96 - 40, 40)).toEqual([0xff, 0x6b, 0x6b]);
  expect(at(0, 0, 10, 40)).toEqual([200, 200, 200]);
});
