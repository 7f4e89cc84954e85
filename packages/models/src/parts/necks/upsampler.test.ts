import { full } from '@det/core';
import { expect, test } from 'vitest';
import { backboneNames, createBackbone } from '../backbones/backbones.ts';
import { Upsampler } from './upsampler.ts';

test.each(backboneNames)('brings %s up to the stride that is asked for, with and without skips', (name) => {
  const backbone = createBackbone({ backbone: name });
  const maps = backbone.forward(full([2, 128, 192, 3], 0));
  for (const skips of [true, false]) {
    const neck = new Upsampler(backbone.features, { channels: 8, stride: 4, skips });
    expect(neck.forward(maps).shape).toEqual([2, 32, 48, 8]);
    expect(neck.laterals.some(Boolean)).toBe(skips);
  }
});
