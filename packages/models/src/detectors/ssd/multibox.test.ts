import { compile, NOTHING, Random, type Tensor, tensor } from '@det/core';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { crowdShare, objectLists, type TestObject, targetsOf } from '../fixtures/objects.ts';
import { multiBoxLoss } from './multibox.ts';

const [capacity, classCount] = [8, 3];
const options = { negativeRatio: 3, minNegatives: 2 };

// Whole pixels keep every IoU's terms exact in float32, so that ties are ties on both sides.
const anchors = [4, 12, 20, 28].flatMap((y) =>
  [4, 12, 20, 28].flatMap((x) =>
    [
      [4, 4],
      [10, 5],
      [12, 12],
    ].map(([across, down]) => [x - across, y - down, x + across, y + down]),
  ),
);

const random = new Random('predictions');
const draw = (width: number) =>
  [0, 1].map(() => anchors.map(() => Array.from({ length: width }, () => random.between(-3, 3))));
const [logits, deltas] = [draw(classCount + 1), draw(4)];

const sum = (values: number[]) => values.reduce((total, value) => total + value, 0);
const sides = (box: number[]) => [box[2] - box[0], box[3] - box[1]];

function iou(a: number[], b: number[]) {
  const [across, down] = [0, 1].map((axis) =>
    Math.max(0, Math.min(a[axis + 2], b[axis + 2]) - Math.max(a[axis], b[axis])),
  );
  const areas = sum([a, b].map((box) => sides(box)[0] * sides(box)[1]));
  return Math.fround((across * down) / (areas - across * down));
}

const indexOfBest = (values: number[]) => values.indexOf(Math.max(...values));

/** The paper's loss for one image, not yet divided by the number of positives. */
function plainLoss(all: TestObject[], image: number) {
  const objects = all.filter(({ label }) => label >= 0);
  const owners = anchors.map((anchor) => {
    const overlaps = objects.map(({ box }) => iou(box, anchor));
    return Math.max(...overlaps) >= 0.5 ? indexOfBest(overlaps) : NOTHING;
  });
  objects.forEach(({ box }, index) => {
    owners[indexOfBest(anchors.map((anchor) => iou(box, anchor)))] = index;
  });

  const [positive, negative, box]: number[][] = [[], [], []];
  anchors.forEach((anchor, at) => {
    const row = logits[image][at];
    const surprise = (slot: number) => Math.log(sum(row.map(Math.exp))) - row[slot];
    const object = objects[owners[at]];
    if (!object) {
      if (crowdShare(anchor, all) <= 0.5) negative.push(surprise(0));
      return;
    }
    positive.push(surprise(object.label + 1));
    for (const axis of [0, 1]) {
      const [side, own] = [sides(anchor)[axis], sides(object.box)[axis]];
      const shift = (object.box[axis] + own / 2 - anchor[axis] - side / 2) / side;
      const errors = [
        deltas[image][at][axis] - shift / 0.1,
        deltas[image][at][axis + 2] - Math.log(own / side) / 0.2,
      ];
      box.push(...errors.map(Math.abs).map((error) => (error < 1 ? error ** 2 / 2 : error - 0.5)));
    }
  });
  const hardest = negative
    .sort((a, b) => b - a)
    .slice(0, Math.max(3 * positive.length, options.minNegatives));
  return { positives: positive.length, class: sum([...positive, ...hardest]), box: sum(box) };
}

test('the loss is that of plain loops, with crowds, padding, ties and empty images', async () => {
  const level = {
    logits: tensor(logits.flat(2), [2, anchors.length, classCount + 1]),
    deltas: tensor(deltas.flat(2), [2, anchors.length, 4]),
    anchors: tensor(anchors.flat(), [1, anchors.length, 4]),
  };
  const run = compile((targets: { boxes: Tensor; labels: Tensor }) => multiBoxLoss(level, targets, options));
  await fc.assert(
    fc.asyncProperty(objectLists({ width: 32, height: 32, capacity, classCount }), async (images) => {
      const found = await run(targetsOf(images, capacity));
      const plain = images.map(plainLoss);
      const positives = Math.max(1, sum(plain.map((image) => image.positives)));
      for (const term of ['class', 'box'] as const) {
        expect(found[term].data[0]).toBeCloseTo(sum(plain.map((image) => image[term])) / positives, 3);
      }
    }),
    { seed: 1, numRuns: 200, examples: [[[[], []]]] },
  );
});
