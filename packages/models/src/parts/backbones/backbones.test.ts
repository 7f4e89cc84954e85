import { expect, test } from 'vitest';
import { createBackbone } from './backbones.ts';

test('stemChannels narrows every stage of a ResNet', () => {
  const { features } = createBackbone({ backbone: 'resnet18', stemChannels: 8 });
  expect(features.map(({ channels }) => channels)).toEqual([8, 16, 32, 64]);
});

test('another backbone refuses stemChannels', () => {
  expect(() => createBackbone({ backbone: 'vgg16', stemChannels: 8 })).toThrow(
    /Leave out `stemChannels` with vgg16/,
  );
});
