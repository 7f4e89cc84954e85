import { full, type Tensor } from '@det/core';
import { expect, test } from 'vitest';
import { createDetector } from '../../import/create.ts';
import { backboneNames } from '../../parts/backbones/backbones.ts';
import type { Yolo } from './yolo.ts';

const create = (name: string, classCount: number, options = {}) =>
  createDetector(name, {
    classes: Array.from({ length: classCount }, (_, at) => `${at}`),
    weights: 'none',
    ...options,
  });

const outputShapes = ({ network, preprocessing: { size } }: Awaited<ReturnType<typeof create>>) =>
  (network as Yolo).forward(full([1, size, size, 3], 0)).map(({ shape }: Tensor) => shape.slice(1).join('×'));

// The number of values in a Darknet weights file for each cfg.
test.each([
  ['yolov2', 50_983_561, ['19×19×425']],
  ['yolov3', 62_001_757, ['19×19×255', '38×38×255', '76×76×255']],
  ['yolov3-spp', 63_052_381, ['19×19×255', '38×38×255', '76×76×255']],
  ['yolov3-tiny', 8_858_734, ['13×13×255', '26×26×255']],
])("%s has its cfg's values and outputs", async (name, count, shapes) => {
  const model = await create(name, 80);
  expect([...model.network.variables().values()].reduce((sum, { size }) => sum + size, 0)).toBe(count);
  expect(outputShapes(model)).toEqual(shapes);
});

test.each([
  ['yolov1', 24, [4096, 1470]],
  ['fast-yolo', 9, [256, 4096, 1470]],
])('%s has the layers of the paper', async (name, convolutions, dense) => {
  const model = await create(name, 20);
  const variables = [...model.network.variables()];
  const weights = variables.filter(([key]) => key.endsWith('weight')).map(([, { shape }]) => shape[0]);
  expect(variables.filter(([key]) => key.includes('norm'))).toEqual([]);
  expect(weights.slice(convolutions)).toEqual(dense);
  expect(outputShapes(model)).toEqual(['7×7×30']);
});

test.each(['yolov1-*', 'fast-yolo-*', 'yolov2-*', 'yolo9000-*', 'yolov3-*-spp', 'yolov3-*-tiny'])(
  '%s takes every backbone',
  async (pattern) => {
    for (const backbone of backboneNames) {
      expect(outputShapes(await create(pattern.replace('*', backbone), 3, { size: 128 }))[0]).toMatch(
        /^4×4×/,
      );
    }
  },
);

test('anchors are fitted to the stretched training boxes, other than crowds', async () => {
  const object = (x2: number, y2: number, crowd = false) => ({ box: { x1: 0, y1: 0, x2, y2 }, crowd });
  const samples = [
    { width: 640, height: 320, objects: [object(20, 20), object(200, 50), object(600, 300, true)] },
  ];
  const { description } = await create('yolov2-resnet18', 1, { size: 320, samples });
  expect(description.config.anchors).toEqual([
    [10, 20],
    [100, 50],
  ]);
});

test('options that cannot work are refused', async () => {
  await expect(create('yolov3-resnet18', 1, { size: 300 })).rejects.toThrow('multiple of 32');
  await expect(create('yolov3-resnet18', 1, { config: { anchors: [[8, 8]] } })).rejects.toThrow(
    'a multiple of 3 anchors',
  );
  // A checkpoint with so many could not be loaded.
  await expect(create('yolov3-resnet18', 1, { config: { anchors: Array(51).fill([8, 8]) } })).rejects.toThrow(
    'up to 48, but received 51',
  );
  await expect(create('yolo9000-resnet18', 2, { config: { parents: [-1] } })).rejects.toThrow('2 parents');
});
