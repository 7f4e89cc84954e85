import { evaluateTensors, full, tensor } from '@det/core';
import { expect, test } from 'vitest';
import { suppress } from './postprocess.ts';

/** The boxes that are kept, of candidates of one class in an image of 100×100. */
async function kept(boxes: number[][], scores: number[], limit: number): Promise<number[][]> {
  const shape = [1, boxes.length];
  const candidates = {
    boxes: tensor(boxes.flat(), [...shape, 4]),
    scores: tensor(scores, shape),
    classes: full(shape, 0, 'i32'),
  };
  const images = { pixels: full([1, 100, 100, 3], 0), sizes: tensor([100, 100], [1, 2]) };
  const [values] = await evaluateTensors([suppress([candidates], images, { iou: 0.5, limit }).boxes]);
  return Array.from({ length: limit }, (_, row) => [...values.subarray(4 * row, 4 * row + 4)]);
}

const sound = [
  [10, 10, 20, 20],
  [50, 50, 70, 70],
];

test.each([
  [[NaN, 10, 20, 20], 0.9],
  [[10, 10, 20, NaN], 0.9],
  [[20, 10, 10, 20], 0.9],
  [[20, 20, 10, 10], 0.9],
  [[10, 10, 20, 21], NaN],
])('the box %s with the score %d takes no slot and suppresses nothing', async (box, score) => {
  expect(await kept([box, ...sound], [score, 0.8, 0.7], 2)).toEqual(sound);
});

test('equal scores keep the order of their rows, and the first of two that overlap stays', async () => {
  const apart = Array.from({ length: 45 }, (_, at) => [(at * 14) % 90, 0, ((at * 14) % 90) + 2, 10]);
  const scores = apart.map((_, at) => [0.5, 0.75, 0.25][at % 3]);
  const taller = apart.map((box) => box.with(3, 11));
  expect(await kept([...apart, ...taller], [...scores, ...scores], 45)).toEqual(
    [1, 0, 2].flatMap((rank) => apart.filter((_, at) => at % 3 === rank)),
  );
});

test('rows are the places of the kept boxes in the joined lists, and −1 for padding', async () => {
  const list = (scores: number[]) => ({
    boxes: tensor(sound.flat(), [1, 2, 4]),
    scores: tensor(scores, [1, 2]),
    classes: full([1, 2], 0, 'i32'),
  });
  const images = { pixels: full([1, 100, 100, 3], 0), sizes: tensor([100, 100], [1, 2]) };
  const { rows } = suppress([list([0.7, 0.2]), list([0.6, 0.9])], images, { iou: 0.5, limit: 3 });
  expect([...(await rows.data())]).toEqual([3, 0, -1]);
});
