import { evaluateTensors, full, tensor } from '@det/core';
import { nodesOf } from '@det/core/internal';
import { expect, test } from 'vitest';
import { createDetector } from '../../import/create.ts';
import { backboneNames } from '../../parts/backbones/backbones.ts';
import { completeIou } from './complete-iou.ts';

const classes = Array.from({ length: 80 }, (_, index) => String(index));

// Counted in Ultralytics' package, without the bins' numbers and the branch for semantic segmentation.
test.each([
  ['yolov8n', 3_157_184],
  ['yolov8s-seg', 11_821_040],
  ['yolov8m', 25_902_624],
  ['yolov8l-seg', 45_997_712],
  ['yolov8x', 68_229_632],
  ['yolo11n', 2_624_064],
  ['yolo11s-seg', 10_113_232],
  ['yolo11m', 20_114_672],
  ['yolo11l-seg', 27_678_352],
  ['yolo11x', 56_966_160],
  ['yolo26n', 2_572_280],
  ['yolo26s-seg', 11_200_056],
  ['yolo26m', 21_896_248],
  ['yolo26l-seg', 30_314_296],
  ['yolo26x', 58_993_368],
])('%s has the %i parameters of the published model', async (name, count) => {
  const { network } = await createDetector(name, { classes, weights: 'none' });
  const trained = [...network.variables().values()].filter(({ trainable }) => trainable);
  expect(trained.reduce((sum, { size }) => sum + size, 0)).toBe(count);
});

test('the neck and the head take every backbone, and use all of their variables', async () => {
  // The deepest only repeat the blocks of others.
  for (const backbone of backboneNames.filter((name) => !/101|34|next/.test(name))) {
    const { network } = await createDetector(`yolo11-${backbone}-seg`, { classes: ['a'], weights: 'none' });
    const images = { pixels: full([1, 128, 192, 3], 0), sizes: tensor([192, 128], [1, 2]) };
    const { scores, masks } = network.predict(images, { threshold: full([], 0), nms: 0.5, maxDetections: 7 });
    expect(masks?.shape, backbone).toEqual([1, 7, 64, 64]);
    const used = new Set(nodesOf([masks ?? scores]));
    expect(
      [...network.variables()].filter(([, variable]) => !used.has(variable)).map(([key]) => key),
      backbone,
    ).toEqual([]);
  }
});

test("complete IoU is the paper's formula", async () => {
  const shape = (4 / Math.PI ** 2) * (Math.atan(4 / 2) - Math.atan(1 / 8)) ** 2;
  const [iou, distance] = [2 / 14, (0.5 ** 2 + 3 ** 2) / (4 ** 2 + 8 ** 2)];
  const [found] = await evaluateTensors([
    completeIou(tensor([0, 0, 4, 2], [1, 4]), tensor([1, 0, 2, 8], [1, 4])),
  ]);
  expect(found[0]).toBeCloseTo(iou - distance - shape ** 2 / (1 - iou + shape), 4);
});
