import { Random } from '@det/core';
import { expect, test } from 'vitest';
import { consensusOf } from './consensus.ts';

const seen = (x1: number, score: number, classId = 0) => ({
  box: { x1, y1: 0, x2: x1 + 40, y2: 40 },
  classId,
  score,
});

test('an object has its mean score, and its mean box by score', () => {
  expect(consensusOf([[seen(0, 0.75)], [seen(4, 0.25)]])).toEqual([seen(1, 0.5)]);
});

test.each([
  ['two places', [[seen(0, 0.8)], [seen(30, 0.6)]], [seen(0, 0.4), seen(30, 0.3)]],
  ['two classes', [[seen(0, 0.8)], [seen(0, 0.6, 1)]], [seen(0, 0.4), seen(0, 0.3, 1)]],
  ['one view', [[seen(0, 0.8), seen(1, 0.6)], []], [seen(0, 0.4), seen(1, 0.3)]],
])('detections of %s do not confirm each other', (_, views, expected) => {
  expect(consensusOf(views)).toEqual(expected);
});

test('views that agree change nothing, however crowded', () => {
  const random = new Random(1);
  const view = Array.from({ length: 100 }, (_, index) => seen(200 * random.next(), 1 - index / 128));
  expect(consensusOf([view, view])).toEqual(view);
});
