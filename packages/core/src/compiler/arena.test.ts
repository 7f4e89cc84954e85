import fc from 'fast-check';
import { expect, test } from 'vitest';
import { planArena } from './arena.ts';

const lifetime = fc
  .tuple(fc.oneof(fc.nat(200), fc.nat(100_000)), fc.nat(30), fc.nat(8))
  .map(([bytes, first, length]) => ({ bytes, first, last: first + length }));

test('blocks in use together are aligned, inside the arena and apart', () => {
  const property = fc.property(fc.array(lifetime, { maxLength: 60, size: 'max' }), (blocks) => {
    const { offsets, bytes } = planArena(blocks);
    const placed = [...offsets].map(([block, start]) => ({ ...block, start, end: start + block.bytes }));
    expect(placed).toHaveLength(blocks.length);
    const clashes = placed.filter((a) =>
      placed.some(
        (b) =>
          a !== b &&
          a.first <= b.last &&
          b.first <= a.last &&
          Math.max(a.start, b.start) < Math.min(a.end, b.end),
      ),
    );
    expect(clashes).toEqual([]);
    expect(placed.filter(({ start, end }) => start % 64 !== 0 || end > bytes)).toEqual([]);
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test('a sequence of layers takes turns with two blocks', () => {
  const blocks = Array.from({ length: 50 }, (_, first) => ({ bytes: 640, first, last: first + 1 }));
  expect(planArena(blocks).bytes).toBe(1280);
});
