import { expect, test } from 'vitest';
import { Random, seedOf, tensor, uniform } from './index.ts';

const count = 20_000;
const draw = (random: Random) => Array.from({ length: count }, () => random.next());
const onDevice = async (seed: number, stream: number) => [
  ...(await uniform(tensor(Int32Array.of(seed)), count, stream).data()),
];

/** Pearson's statistic for pairs on a 10×10 grid. Independent uniform pairs stay under 150 in 999 of 1,000 draws. */
function chiSquare(a: number[], b: number[]): number {
  const cells = new Array(100).fill(0);
  for (const [index, value] of a.entries()) cells[10 * Math.floor(10 * value) + Math.floor(10 * b[index])]++;
  return cells.reduce((sum, found) => sum + (found - count / 100) ** 2 / (count / 100), 0);
}

test('streams repeat, and are uniform and independent', async () => {
  expect(draw(new Random(1, 'a'))).toEqual(draw(new Random(1, 'a')));
  expect(chiSquare(draw(new Random(1)), draw(new Random(2)))).toBeLessThan(150);
  const first = await onDevice(1, 0);
  expect(await onDevice(1, 0)).toEqual(first);
  for (const other of [await onDevice(2, 0), await onDevice(1, 1), [...first.slice(1), first[0]]]) {
    expect(chiSquare(first, other)).toBeLessThan(150);
  }
});

test('a seed depends on the order and the boundaries of its keys', () => {
  expect(new Set([seedOf(1, 23), seedOf(12, 3), seedOf(23, 1), seedOf(123)]).size).toBe(4);
});

test('a shuffle reaches every order, and leaves its input alone', () => {
  const [random, items] = [new Random(0), Object.freeze([1, 2, 3])];
  const orders = new Set(Array.from({ length: 100 }, () => random.shuffle(items).join('')));
  expect([...orders].sort()).toEqual(['123', '132', '213', '231', '312', '321']);
});
