import { full, tensor } from '@det/core';
import { expect, test } from 'vitest';
import { backboneNames } from '../../parts/backbones/backbones.ts';
import { dFine } from './d-fine.ts';

const task = { classCount: 2, classes: ['a', 'b'], size: 160, pretrained: false };
const images = { pixels: full([1, 96, 160, 3], 0), sizes: tensor([160, 96], [1, 2]) };

// The deepest only repeat the blocks of others.
test.each(backboneNames.filter((name) => !/101|34|next/.test(name)))('D-FINE takes %s', (backbone) => {
  for (const scale of ['n', 's'] as const) {
    const network = dFine(task, { scale, backbone, decoderLayers: 1 });
    const { boxes } = network.predict(images, { threshold: full([], 0), nms: 1, maxDetections: 7 });
    expect(boxes.shape).toEqual([1, 7, 4]);
  }
});

test('a decoder of one layer has no earlier edges to judge', () => {
  const targets = { boxes: full([1, 1, 4], 0), labels: full([1, 1], 0, 'i32') };
  const termsWith = (decoderLayers: number) =>
    Object.keys(dFine(task, { scale: 'n', decoderLayers }).loss(images, targets));
  expect(termsWith(1)).toEqual(['class', 'box', 'giou']);
  expect(termsWith(2)).toEqual(['class', 'box', 'giou', 'edges', 'distillation']);
});
