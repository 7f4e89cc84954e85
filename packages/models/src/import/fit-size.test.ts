import fc from 'fast-check';
import { expect, test } from 'vitest';
import { createDetector } from './create.ts';
import { fitSize } from './fit-size.ts';

const photo = (sides, crowd = false) => ({
  width: 1000,
  height: 750,
  objects: sides.map((side) => ({ box: { x1: 0, y1: 0, x2: side, y2: side }, crowd })),
});

const model = { size: 512, sizes: { least: 320, most: 768 } };

test('the size is the least at which 95% of the objects span 32 pixels', () => {
  const anySides = fc.array(fc.integer({ min: 40, max: 200 }), { minLength: 1, maxLength: 60 });
  const property = fc.property(anySides, (sides) => {
    const suits = (size) => sides.filter((side) => (side * size) / 1000 < 32).length <= 0.05 * sides.length;
    const samples = [photo(sides), photo([1, 1], true)];
    expect(fitSize(model, samples)).toBe([320, 384, 448].find(suits) ?? 512);
  });
  fc.assert(property, { seed: 1 });
});

test('a size above the usual needs small objects, large photos and time for 15 epochs', () => {
  const photos = (sides, more) => Array(1000).fill({ ...photo(sides), ...more });
  const epochsAt = (size) => 15_000 * (size / 512) ** 2;
  expect(fitSize(model, photos([10]), epochsAt(640) - 1)).toBe(576);
  expect(fitSize(model, photos([10]), epochsAt(640))).toBe(640);
  expect(fitSize(model, photos([10]), 1e9)).toBe(768);
  expect(fitSize(model, photos([28]), 1e9)).toBe(576);
  expect(fitSize(model, photos([50]), 1e9)).toBe(512);
  expect(fitSize(model, photos([10], { width: 480, height: 650 }), 1e9)).toBe(640);
  expect(fitSize(model, photos([10], { width: 200, height: 200 }), 1e9)).toBe(512);
  expect(fitSize(model, [photo([10])], 3000)).toBe(512);
});

test('the default model fits its size unless one is given, and other models keep theirs', async () => {
  const sizeOf = async (name, options) => {
    const base = { classes: ['cat'], weights: 'none', samples: [photo([400])], config: { stemChannels: 8 } };
    return (await createDetector(name, { ...base, ...options })).preprocessing.size;
  };
  expect(await sizeOf('gfl-resnet18-lite')).toBe(320);
  expect(await sizeOf('gfl-resnet18-lite', { samples: [photo([])] })).toBe(512);
  expect(await sizeOf('gfl-resnet18-lite', { size: 640 })).toBe(640);
  const tiny = { samples: [photo([10])], device: 'cpu', threads: 1 };
  expect(await sizeOf('gfl-resnet18-lite', { ...tiny, minutes: 5 })).toBe(512);
  expect(await sizeOf('gfl-resnet18-lite', { ...tiny, minutes: 120 })).toBe(768);
  expect(await sizeOf('gfl-resnet50-lite', { ...tiny, minutes: 120 })).toBe(512);
  expect(await sizeOf('fcos-resnet18-fpn-lite')).toBe(512);
});
