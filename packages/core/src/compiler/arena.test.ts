import fc from 'fast-check';
import { expect, test } from 'vitest';
import { planArena, planSharedArena } from './arena.ts';

const lifetime = fc
  .tuple(fc.oneof(fc.nat(200), fc.nat(100_000)), fc.nat(30), fc.nat(8))
  .map(([bytes, first, length]) => ({ bytes, first, last: first + length }));

test.each([planArena, planSharedArena])(
  'blocks in use together are aligned, inside the arena and apart',
  (plan) => {
    const property = fc.property(fc.array(lifetime, { maxLength: 60, size: 'max' }), (blocks) => {
      const { offsets, bytes } = plan(blocks);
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
  },
);

test('a sequence of layers takes turns with two blocks', () => {
  const blocks = Array.from({ length: 50 }, (_, first) => ({ bytes: 640, first, last: first + 1 }));
  expect(planArena(blocks).bytes).toBe(1280);
});

test('for several threads, blocks that follow each other share their middle, unless that takes much more memory', () => {
  const following = [4096, 1024, 256].map((bytes, first) => ({ bytes, first, last: first }));
  const middles = [...planSharedArena(following).offsets].map(([{ bytes }, start]) => start + bytes / 2);
  expect(middles).toEqual([2048, 2048, 2048]);
  const halves = [0, 1].map(() => ({ bytes: 2 ** 29, first: 1, last: 1 }));
  expect(planSharedArena([{ bytes: 2 ** 30, first: 0, last: 0 }, ...halves]).bytes).toBe(2 ** 30);
});
