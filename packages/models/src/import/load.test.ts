import { readFileSync } from 'node:fs';
import { readTensors } from '@det/core';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { exportOnnx } from '../export/index.ts';
import { pytorchFile } from '../weights/fixtures/pytorch-file.ts';
import { createDetector } from './create.ts';
import { fixture, scratch } from './darknet/fixtures/scratch.ts';
import { loadDetector } from './load.ts';

const cfg = fixture('passthrough.cfg');
const weights = fixture('passthrough.weights');
const notFinite = [NaN, Infinity, -Infinity];

describe('a value that is not finite is an error that names its tensor', () => {
  test("anywhere in Darknet's file", async () => {
    const property = fc.asyncProperty(fc.nat(1707), fc.constantFrom(...notFinite), async (place, value) => {
      const bytes = readFileSync(weights);
      bytes.writeFloatLE(value, 20 + 4 * place);
      await expect(loadDetector(cfg, { weights: scratch('bad.weights', bytes) })).rejects.toThrow(
        `bad.weights holds ${value} in the tensor neck.layers.`,
      );
    });
    await fc.assert(property, {
      seed: 1,
      numRuns: 40,
      examples: [
        [0, NaN],
        [1707, NaN],
      ],
    });
  });

  test("in a checkpoint, and in PyTorch's file of a backbone", async () => {
    const options = { classes: ['a'], config: { stemChannels: 3, channels: 8 } };
    const model = await createDetector('centernet-resnet18', { ...options, weights: 'none' });
    const { backbone } = model.network;
    const stem = backbone.variables().get('stem.weight');
    await stem.set((await stem.data()).with(-1, NaN));
    const checkpoint = scratch('bad.safetensors');
    await model.save(checkpoint);
    await expect(loadDetector(checkpoint)).rejects.toThrow('holds NaN in the tensor backbone.stem.weight');
    const file = scratch(
      'bad.pth',
      await pytorchFile(backbone.variables(), (name) => backbone.publishedName(name)),
    );
    await expect(createDetector('centernet-resnet18', { ...options, weights: file })).rejects.toThrow(
      'holds NaN in the tensor conv1.weight',
    );
  });
});

describe.each([
  ['bytes', Buffer.alloc(1e6, 'x')],
  ['text', 'x'.repeat(1e6)],
  ['an object', Object.fromEntries(Array.from({ length: 5000 }, (_, key) => [key, key]))],
])("a file's contents, as %s, give a short message", (_, contents) => {
  const open = () => loadDetector(cfg, { weights });
  test.each([
    ['the model', () => loadDetector(contents)],
    ['the options', () => loadDetector(cfg, contents)],
    ['the weights', () => loadDetector(cfg, { weights: contents })],
    ['the names', () => loadDetector(cfg, { weights, names: contents })],
    ["readTensors' path", () => readTensors(contents)],
    ["save's path", async () => (await open()).save(contents)],
    ["an export's path", async () => exportOnnx(await open(), contents)],
  ])('in the place of %s', async (_, call) => {
    await expect(call()).rejects.toThrow(/^.{20,800}$/);
  });
});
