import { full, Random, tensor } from '@det/core';
import { expect, test } from 'vitest';
import { Anchors } from '../anchors.ts';
import { Rpn } from './rpn.ts';

test('deltas at the best anchors alone give the proposals of the dense pass', async () => {
  const random = new Random(1);
  const map = tensor(
    Float32Array.from({ length: 2 * 10 * 12 * 8 }, () => random.between(-300, 300)),
    [2, 10, 12, 8],
  );
  const images = { pixels: full([2, 160, 192, 3], 0), sizes: tensor([192, 160, 192, 160], [2, 2]) };
  const anchors = new Anchors({ sizes: [[16, 32]], ratios: [0.5, 1, 2] });
  const [sparse, dense] = await Promise.all(
    [50, 720].map((candidates) => {
      const rpn = new Rpn(8, anchors, {
        proposals: 20,
        trainingProposals: 20,
        sampledAnchors: 2,
        candidates,
      });
      const { boxes, valid } = rpn.seed(1).propose([map], images);
      return Promise.all([boxes.data(), valid.data()]);
    }),
  );
  expect([...sparse[1]]).toEqual(Array(40).fill(1));
  expect([...sparse[0]]).toEqual(Array.from(dense[0], (value) => expect.closeTo(value, 3)));
});
