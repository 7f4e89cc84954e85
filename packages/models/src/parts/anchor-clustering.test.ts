import { Random } from '@det/core';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { type AnchorSize, clusterAnchors } from './anchor-clustering.ts';

const around = (centres: AnchorSize[], random: Random) =>
  centres.flatMap((centre) =>
    Array.from({ length: 40 }, () => centre.map((side) => side * random.between(0.93, 1.07)) as AnchorSize),
  );

test('the elbow finds how many shapes there are, and the anchors find the shapes', () => {
  const shapes: AnchorSize[] = [
    [6, 6],
    [14, 14],
    [20, 90],
    [120, 30],
    [250, 250],
  ];
  const property = fc.property(fc.subarray(shapes, { minLength: 2 }), fc.integer(), (centres, seed) => {
    const { anchors, meanIou } = clusterAnchors(around(centres, new Random(seed)));
    expect(anchors).toHaveLength(centres.length);
    for (const [at, side] of centres.flat().entries()) expect(anchors.flat()[at] / side).toBeCloseTo(1, 1);
    expect(meanIou).toBeGreaterThan(0.9);
  });
  fc.assert(property, { seed: 1, numRuns: 15 });
});

test('small shapes are told apart, where Euclidean distance would split the large one', () => {
  const { anchors } = clusterAnchors(
    [
      [4, 4],
      [12, 12],
      [280, 280],
      [320, 320],
    ],
    3,
  );
  expect(anchors).toEqual([
    [4, 4],
    [12, 12],
    [300, 300],
  ]);
});

test('fewer shapes than anchors repeat, and no boxes are an error', () => {
  expect(clusterAnchors([[5, 7]], 2)).toEqual({
    anchors: [
      [5, 7],
      [5, 7],
    ],
    meanIou: 1,
  });
  expect(() => clusterAnchors([])).toThrow('at least one box');
});
