import { evaluateTensors, full, gradients, Random, tensor } from '@det/core';
import { expect, test } from 'vitest';
import { type FastRcnnOptions, fastRcnn } from './fast-rcnn.ts';

const task = { classCount: 2, classes: ['a', 'b'], size: 64, pretrained: false };
const random = new Random(0);
const pixels = Array.from({ length: 64 * 64 * 3 }, () => random.between(-2, 2));
/** No two overlap, and only the first is on the object. */
const squares = [0, 1, 2, 3, 4, 5, 6, 7, 8].map((at) =>
  [at % 3, Math.floor(at / 3)].map((cell) => 21 * cell),
);
const boxes = squares.flatMap(([x, y]) => [x, y, x + 21, y + 21]);
const images = {
  pixels: tensor(pixels, [1, 64, 64, 3]),
  sizes: tensor([64, 64], [1, 2]),
  proposals: { boxes: tensor(boxes, [1, 9, 4]), valid: full([1, 9], 1) },
};
const targets = {
  boxes: tensor([2, 1, 20, 24], [1, 1, 4]),
  labels: full([1, 1], 1, 'i32'),
  seeds: full([1], 1, 'i32'),
  imageLabels: full([1], -1, 'i32'),
  seen: full([], 0),
};

/** The total loss, and the norm of its gradient at the backbone's first filter. */
async function lossWith(options: FastRcnnOptions) {
  const network = fastRcnn(task, { stemChannels: 4, headWidth: 16, sampledRegions: 4, ...options }).seed(0);
  const loss = Object.values(network.loss(images, targets)).reduce((sum, term) => sum.add(term));
  const [gradient] = gradients(loss, [...network.backbone.variables().values()].slice(0, 1));
  return (await evaluateTensors([loss, gradient.square().sum().sqrt()])).map(([value]) => value);
}

test('each way of pooling gives its own loss, and trains the backbone', async () => {
  const poolings = ['max', 'average', 'crop', 'align'] as const;
  const results = await Promise.all(poolings.map((pooling) => lossWith({ pooling })));
  expect(new Set(results.map(([loss]) => loss)).size).toBe(4);
  for (const [, norm] of results) expect(norm).toBeGreaterThan(0);
});

test('hard example mining reads regions of a higher loss than the mean, and trains the backbone', async () => {
  const [few, norm] = await lossWith({ hardExamples: true });
  const [all] = await lossWith({ hardExamples: true, sampledRegions: 10 });
  expect(few).toBeGreaterThan(all);
  expect(norm).toBeGreaterThan(0);
});

test('images without proposals are refused', () => {
  const network = fastRcnn(task, { stemChannels: 4, headWidth: 16 });
  expect(() => network.loss({ ...images, proposals: undefined }, targets)).toThrow(
    /Give its images `proposals`/,
  );
});
