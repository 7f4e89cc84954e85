import { expect, test } from 'vitest';
import type { LabelledImage } from '../../network/network.ts';
import { singleLevelSchema } from './single-level.ts';

function anchorSizes(size: number, samples?: LabelledImage[]): number[] {
  const task = { classCount: 1, classes: ['cell'], pretrained: false, size, samples };
  return singleLevelSchema(task, { proposals: 1, trainingProposals: 1, sampledRegions: 4 }).parse({})
    .anchorSizes;
}

const withSides = (sides: number[]): LabelledImage => ({
  width: 640,
  height: 480,
  objects: sides.map((side) => ({ box: { x1: 0, y1: 0, x2: 2 * side, y2: side / 2 } })),
});

test('in a small image the anchors have the sizes of the resized objects', () => {
  expect(anchorSizes(320, [withSides([40, 100, 100, 220])])).toEqual([20, 50, 110]);
});

test('one tiny object still gives three usable sizes', () => {
  expect(anchorSizes(320, [withSides([1])])).toEqual([2, 2, 2]);
});

test("without objects they are shares of the image, and in a large image the paper's", () => {
  expect(anchorSizes(480, [withSides([])])).toEqual([40, 96, 240]);
  expect(anchorSizes(1000, [withSides([40])])).toEqual([128, 256, 512]);
});
