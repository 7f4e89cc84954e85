import { full, writeSafetensors } from '@det/core';
import { expect, test } from 'vitest';
import { createDetector } from '../../import/create.ts';
import { scratch } from '../../import/darknet/fixtures/scratch.ts';
import { loadDetector } from '../../import/load.ts';
import { ssd300Layout } from '../../import/torchvision/ssd.ts';
import { backboneNames } from '../../parts/backbones/backbones.ts';
import type { MultiBox } from './multibox.ts';

/** Builds the graph of a model's levels, and runs nothing. */
async function build(
  name: string,
  { classCount = 2, ...options }: { classCount?: number; size?: number; config?: object } = {},
) {
  const classes = Array.from({ length: classCount }, (_, index) => String(index));
  const detector = await createDetector(name, { classes, weights: 'none', ...options });
  const network = detector.network as MultiBox;
  const { size } = detector.preprocessing;
  const maps = network.levelsOf(full([1, size, size, 3], 0));
  return { network, maps, boxes: network.defaultBoxes.over(maps) };
}

test.each([
  ['ssd300-vgg16', [38, 19, 10, 5, 3, 1], 8732],
  ['ssd300-resnet18', [38, 19, 10, 5, 3, 1], 8732],
  ['ssd300-darknet19', [38, 19, 10, 5, 3, 1], 8732],
  ['ssd512-vgg16', [64, 32, 16, 8, 4, 2, 1], 24_564],
  ['ssd513-resnet101', [64, 32, 16, 8, 4, 2, 1], 43_688],
  ['dssd513-resnet101', [64, 32, 16, 8, 4, 2, 1], 43_688],
  ['ssdlite320-mobilenet-v3', [20, 10, 5, 3, 2, 1], 3234],
])('%s has the published levels and number of default boxes', async (name, sides, count) => {
  const { maps, boxes } = await build(name);
  expect(maps.map(({ shape }) => shape[1])).toEqual(sides);
  expect(boxes.shape).toEqual([1, count, 4]);
});

test.each([
  ['ssd300-vgg16', {}, 35_641_826],
  ['ssdlite320-mobilenet-v3', { reducedTail: true }, 3_440_060],
])("%s has the parameter count of torchvision's COCO model", async (name, config, count) => {
  const { network } = await build(name, { classCount: 90, config });
  const trained = [...network.variables().values()].filter(({ trainable }) => trainable);
  expect(trained.reduce((sum, { size }) => sum + size, 0)).toBe(count);
});

test.each([
  ['ssd300-vgg16', 'voc', 30],
  ['ssd300-vgg16', 'coco', 21],
  ['ssd512-vgg16', 'voc', 35.84],
  ['ssd512-vgg16', 'coco', 20.48],
  ['ssd300-vgg16', [0.05, 0.1, 0.2, 0.4, 0.6, 0.8, 1], 15],
])('%s with the scales %s has a first box of %d pixels', async (name, scales, side) => {
  const { boxes } = await build(name, { config: { scales } });
  const corners = [-1, -1, 1, 1].map((sign) => expect.closeTo(4 + (sign * side) / 2, 3));
  expect([...(await boxes.data()).slice(0, 4)]).toEqual(corners);
});

test.each(backboneNames)('every form takes %s, at its own size and at a small one', async (backbone) => {
  for (const [form, levels] of [
    ['ssd300', 6],
    ['ssd512', 7],
    ['dssd513', 7],
    ['ssdlite320', 6],
  ] as const) {
    for (const size of [undefined, 75]) {
      const { network, maps } = await build(`${form}-${backbone}`, { size });
      expect(maps).toHaveLength(levels);
      expect(maps.map(({ shape }) => shape[3])).toEqual(network.neck.channels);
    }
  }
});

test('at another size than its own, each level halves the one before', async () => {
  const { maps } = await build('ssd512-vgg16', { size: 384 });
  expect(maps.map(({ shape }) => shape[1])).toEqual([48, 24, 12, 6, 3, 2, 1]);
});

test('says what is wrong with an option', async () => {
  await expect(build('ssd512-vgg16', { config: { scales: [0.1, 0.2] } })).rejects.toThrow(
    'must have 8 numbers',
  );
  await expect(build('ssdlite320-resnet18', { config: { reducedTail: true } })).rejects.toThrow(
    'Only mobilenet-v3',
  );
});

test("refuses torchvision's weights at another size than they were trained at", async () => {
  const weights = scratch('state.safetensors');
  const bias = { dtype: 'f32' as const, shape: [12], data: new Float32Array(12) };
  await writeSafetensors(weights, new Map([[ssd300Layout.classBias, bias]]));
  await expect(loadDetector('ssd300-vgg16', { weights, size: 512 })).rejects.toThrow(
    'only the size 300, not 512',
  );
});
