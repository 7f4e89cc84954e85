import { full, tensor } from '@det/core';
import { nodesOf } from '@det/core/internal';
import { expect, test } from 'vitest';
import { createDetector } from '../import/create.ts';
import { backboneNames } from '../parts/backbones/backbones.ts';

const patterns = ['faster-rcnn-*-atrous', 'faster-rcnn-*-tdm', 'faster-rcnn-*-plus', 'overfeat-*', 'dpm-*'];

test.each(patterns)('%s takes every backbone, and uses all of its variables', async (pattern) => {
  // The deepest only repeat the blocks of others.
  for (const backbone of backboneNames.filter((name) => !/101|34|next/.test(name))) {
    const name = pattern.replace('*', backbone);
    const { network } = await createDetector(name, { classes: ['a'], weights: 'none', size: 160 });
    const images = { pixels: full([1, 32, 160, 3], 0), sizes: tensor([160, 32], [1, 2]) };
    const { boxes, scores } = network.predict(images, { threshold: full([], 0), nms: 0.5, maxDetections: 7 });
    expect(boxes.shape, name).toEqual([1, 7, 4]);
    const used = new Set(nodesOf([boxes, scores]));
    expect(
      [...network.variables()].filter(([, variable]) => !used.has(variable)).map(([key]) => key),
    ).toEqual([]);
  }
});
