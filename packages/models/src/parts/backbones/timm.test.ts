import { readFileSync } from 'node:fs';
import { evaluateTensors, tensor } from '@det/core';
import { describe, expect, test } from 'vitest';
import { distance, seededWeight, sketch } from '../../detectors/fixtures/seeded.ts';
import type { Backbone } from '../../network/backbone.ts';
import { assignWeights } from '../../weights/assign.ts';
import { type BackboneName, createBackbone } from './backbones.ts';

// tools/parity/backbones.py records this.
const references = Object.entries(
  JSON.parse(readFileSync(new URL('fixtures/timm.json', import.meta.url), 'utf8')),
) as [BackboneName, { parameters: number; maps: { shape: number[]; sketch: number[] }[] }][];

/** Each tensor is drawn from its published name, so a wrong name gives other values than timm had. */
function loadSeeded(backbone: Backbone) {
  const nameOf = (name: string) => backbone.publishedName(name);
  const entries = [...backbone.variables()].map(([own, { shape, size }]) => {
    const name = nameOf(own);
    const [outputs, rows, columns, inputs] = shape;
    const [mean, deviation] = /weight$|running_var$/.test(name) ? [1, 0.2] : [0, 0.1];
    const stored =
      shape.length === 4
        ? seededWeight(0, name, [outputs, inputs, rows, columns], 0, 1.2 / Math.sqrt(size / outputs))
        : seededWeight(0, name, [outputs], mean, deviation);
    return [name, stored] as const;
  });
  const file = { path: 'seeded', tensors: new Map(entries) };
  return assignWeights(backbone.variables(), file, { nameOf, channelsFirst: true, spare: /^$/ });
}

const trainedCount = (backbone: Backbone) =>
  [...backbone.variables().values()].reduce((sum, { trainable, size }) => sum + (trainable ? size : 0), 0);

test('ShuffleNet v1 has the parameter count of pytorchcv, less its classifier', () => {
  expect(trainedCount(createBackbone({ backbone: 'shufflenet-v1' }))).toBe(1_865_728 - 961_000);
});

test("EffNet's first three blocks have the parameter count of the paper's network", () => {
  const count = (frozenStages: number) => trainedCount(createBackbone({ backbone: 'effnet', frozenStages }));
  // A block from c to 2w channels has 1×1 filters, two depthwise ones of 3, filters of 2, and four norms.
  const block = (c: number, w: number) => c * w + 6 * w + 4 * w * w + 2 * 5 * w;
  expect(count(0) - count(3)).toBe(block(3, 32) + block(64, 64) + block(128, 128));
});

describe.each(references)('%s', (name, reference) => {
  test("has the reference's parameter count", () => {
    expect(trainedCount(createBackbone({ backbone: name }))).toBe(reference.parameters);
  });

  test('trains less with each frozen stage, and nothing with five', () => {
    const counts = [0, 1, 2, 3, 4, 5].map((frozenStages) =>
      trainedCount(createBackbone({ backbone: name, frozenStages })),
    );
    // ShuffleNet's second stage is a pooling alone.
    if (name.startsWith('shufflenet')) expect(counts.splice(2, 1)).toEqual([counts[1]]);
    expect(counts).toEqual([...new Set(counts)].sort((a, b) => b - a));
    expect(counts.at(-1)).toBe(0);
  });

  test("gives the reference's feature maps, in the shapes that it declares", async () => {
    const backbone = createBackbone({ backbone: name });
    await loadSeeded(backbone);
    const { data, shape } = seededWeight(0, 'pixels', [1, 64, 96, 3], 0, 2);
    const maps = backbone.forward(tensor(data as Float32Array, shape));
    const shapes = reference.maps.map((map) => map.shape);
    expect(maps.map((map) => map.shape)).toEqual(shapes);
    expect(backbone.features.map(({ channels, stride }) => [1, 64 / stride, 96 / stride, channels])).toEqual(
      shapes,
    );
    (await evaluateTensors(maps)).forEach((values, level) => {
      const expected = reference.maps[level].sketch;
      expect(distance(sketch(values, expected.length), expected) / Math.hypot(...expected)).toBeLessThan(
        1e-4,
      );
    });
  });
});
