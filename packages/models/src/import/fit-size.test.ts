import fc from 'fast-check';
import { expect, test } from 'vitest';
import { createDetector } from './create.ts';
import { fitSize } from './fit-size.ts';

const photo = (sides, crowd = false) => ({
  width: 1000,
  height: 750,
  objects: sides.map((side) => ({ box: { x1: 0, y1: 0, x2: side, y2: side }, crowd })),
});

test('the size is the least at which 95% of the objects span 32 pixels', () => {
  const anySides = fc.array(fc.integer({ min: 40, max: 200 }), { minLength: 1, maxLength: 60 });
  const property = fc.property(anySides, (sides) => {
    const suits = (size) => sides.filter((side) => (side * size) / 1000 < 32).length <= 0.05 * sides.length;
    const samples = [photo(sides), photo([1, 1], true)];
    expect(fitSize({ size: 512, leastSize: 320 }, samples)).toBe([320, 384, 448].find(suits) ?? 512);
  });
  fc.assert(property, { seed: 1 });
});

test('the default model fits its size unless one is given, and other models keep theirs', async () => {
  const sizeOf = async (name, options) => {
    const base = { classes: ['cat'], weights: 'none', samples: [photo([400])], config: { stemChannels: 8 } };
    return (await createDetector(name, { ...base, ...options })).preprocessing.size;
  };
  expect(await sizeOf('gfl-resnet18-lite')).toBe(320);
  expect(await sizeOf('gfl-resnet18-lite', { samples: [photo([])] })).toBe(512);
  expect(await sizeOf('gfl-resnet18-lite', { size: 640 })).toBe(640);
  expect(await sizeOf('fcos-resnet18-fpn-lite')).toBe(512);
});
