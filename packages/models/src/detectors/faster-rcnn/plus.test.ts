import { Random } from '@det/core';
import { expect, test } from 'vitest';
import { createDetector } from '../../import/create.ts';
import { singlePass } from '../../inference/views/test-time.ts';

const side = 96;
const random = new Random('plus');
const image = {
  width: side,
  height: side,
  data: new Uint8Array(3 * side * side).map(() => 256 * random.next()),
};

async function create() {
  const config = { stemChannels: 4, rpnWidth: 8, proposals: 1, anchorSizes: [16], anchorRatios: [1] };
  const options = { classes: ['a'], weights: 'none', size: side, precision: 'f32', config } as const;
  const detector = await createDetector('faster-rcnn-resnet18-plus', options);
  const set = (name: string, value: (at: number) => number) => {
    const variable = detector.network.variables().get(name);
    return variable?.set(Float32Array.from({ length: variable.size }, (_, at) => value(at)));
  };
  const detect = async (input = image) =>
    (await detector.detect(input, { ...singlePass, threshold: 0, nms: 1 })).detections;
  return { detector, set, detect };
}

test('a regressed box is regressed again, and both are reported', async () => {
  const { detector, set, detect } = await create();
  await set('head.deltas.weight', () => 0);
  // The class's box has half its region's width. The background's, which nothing may read, lies far off.
  await set('head.deltas.bias', (at) => [50, 50, 0, 0, 0, 0, 5 * Math.log(0.5), 0][at]);
  const [x1, , x2] = await detector.propose(image);
  const widths = (await detect()).map(({ box }) => box.x2 - box.x1).sort((a, b) => b - a);
  expect(widths).toEqual([2, 4].map((parts) => expect.closeTo((x2 - x1) / parts, 3)));
});

test("the second half of the head's inputs describes the image, whatever the region", async () => {
  const { set, detect } = await create();
  // The rows are the background's and the class's, each over 32 channels of the region and 32 of the image.
  await set('head.classifier.weight', (at) => (at >= 96 ? 0.002 : 0));
  await set('head.deltas.bias', (at) => (at === 6 ? -3 : 0));
  const [first, second] = await detect();
  expect(second.box).not.toEqual(first.box);
  expect(second.score).toBeCloseTo(first.score, 6);
  const [other] = await detect({ ...image, data: image.data.map((value) => value >> 2) });
  expect(other.score).not.toBeCloseTo(first.score, 3);
});
