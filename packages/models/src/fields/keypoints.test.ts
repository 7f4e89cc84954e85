import { concat, type Pixels, tensor } from '@det/core';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { channelFinder, paint } from '../fixtures/channel-finder.ts';
import { toCsv } from '../media/csv.ts';
import { paintDetections } from '../media/draw/paint.ts';
import { Tracker } from '../media/tracking/tracker.ts';
import { cocoKeypoints, keypointLayoutSchema, mirrorOf } from './keypoint-layout.ts';
import { keypointsField } from './keypoints.ts';

test.each([
  [
    ['nose', 'left_ear', 'right_ear'],
    [0, 2, 1],
  ],
  [
    ['rightEar', 'tail', 'leftEar'],
    [2, 1, 0],
  ],
  [
    ['l_paw1', 'l_paw2', 'r_paw2', 'r_paw1'],
    [3, 2, 1, 0],
  ],
  [
    ['LShoulder', 'RShoulder', 'ear-L', 'ear-R'],
    [1, 0, 3, 2],
  ],
  [
    ['leftear', 'rightear', 'bright spot', 'lip'],
    [1, 0, 2, 3],
  ],
  [
    ['top left', 'top right', 'bottomright', 'bottomleft'],
    [1, 0, 3, 2],
  ],
  [['left_ear', 'nose'], undefined],
  [['1', '2', '3'], undefined],
  [['left_ear', 'Left Ear', 'right_ear'], undefined],
])('the twins of %j are %j', (names, twins) => {
  expect(mirrorOf(names)).toEqual(twins);
});

test('any names give a valid mirror, or none', () => {
  const word = fc.constantFrom('left', 'Right', 'right', 'l', 'r', 'L', 'ear', '1', '_', ' ');
  const name = fc.array(word, { maxLength: 3 }).map((words) => words.join(''));
  const isValid = (names) =>
    keypointLayoutSchema.safeParse({ names, skeleton: [], mirror: mirrorOf(names) }).success;
  fc.assert(fc.property(fc.uniqueArray(name, { minLength: 1, maxLength: 4 }), isValid), {
    seed: 23,
    numRuns: 500,
  });
  expect(cocoKeypoints.mirror).toEqual([0, 2, 1, 4, 3, 6, 5, 8, 7, 10, 9, 12, 11, 14, 13, 16, 15]);
});

const layout = { names: ['left', 'right'], skeleton: [[0, 1]], mirror: [1, 0] };
const box = { x1: 8, y1: 8, x2: 40, y2: 40 };

/** It puts `left` a quarter and `right` half of the way across a box, and is surer of boxes further right. */
function pointFinder(keypoints = layout) {
  const finder = channelFinder();
  const predict = finder.network.predict.bind(finder.network);
  finder.network.fieldSettings = { keypoints };
  finder.network.predict = (images, options) => {
    const { masks, ...found } = predict(images, options);
    const points = tensor([0.25, 0.25, 0.9, 0.5, 0.75, 0.6], [1, 1, 2, 3]);
    const scores = found.scores.add(found.boxes.slice(2, 0, 1).reshape(found.scores.shape).mul(0.001));
    return { ...found, scores, keypoints: concat([points, points, points], 1) };
  };
  return finder;
}

test('points have their names, in pixels of the image, and a track keeps them', async () => {
  const { detections } = await pointFinder().detect(paint(128, 128, [{ x1: 16, y1: 16, x2: 80, y2: 80 }]));
  expect(detections[0].keypoints).toEqual([
    { name: 'left', x: 32, y: 32, score: expect.closeTo(0.9) },
    { name: 'right', x: 48, y: 64, score: expect.closeTo(0.6) },
  ]);
  expect(new Tracker().update(detections)[0].keypoints).toEqual(detections[0].keypoints);
});

test('what is found in the mirror has its twins swapped, and without twins there is no mirror', async () => {
  const image = paint(64, 64, [box]);
  const { detections } = await pointFinder().detect(image, { flip: true });
  expect(detections[0].keypoints).toMatchObject([
    { name: 'left', x: 24, y: 32 },
    { name: 'right', x: 32, y: 16 },
  ]);
  const finder = pointFinder({ ...layout, mirror: undefined });
  await expect(finder.detect(image, { flip: true })).rejects.toThrow('swap in a mirror. Leave out `flip`');
});

test("a tile's points move with it, and an object in pieces has the surest of each", async () => {
  const image = paint(112, 64, [{ ...box, x1: 72, x2: 104 }]);
  const { detections } = await pointFinder().detect(image, { tile: 64 });
  expect(detections).toMatchObject([
    {
      keypoints: [
        { x: expect.closeTo(80, -0.5), y: expect.closeTo(16, -0.5) },
        { x: expect.closeTo(88, -0.5), y: expect.closeTo(32, -0.5) },
      ],
    },
  ]);
  const piece = (x, ...scores) => scores.map((score) => ({ name: '', x, y: 0, score }));
  expect(keypointsField.merge([piece(1, 0.9, 0.1), piece(2, 0.2, 0.8)]).map(({ x }) => x)).toEqual([1, 2]);
});

const point = (name, x, y, score = 1) => ({ name, x, y, score });
const found = { label: 'a', classId: 0, box, keypoints: [point('=a', 14, 24), point('b', 34.126, 24, 0.5)] };

test('a drawing has the sure points in colours of their own, and the lines of its skeleton', async () => {
  const colourAt = ({ data }: Pixels, x: number) =>
    [...data.subarray(3 * (24 * 64 + x), 3 * (24 * 64 + x + 1))].join();
  async function drawn(detection, style) {
    const image = paint(64, 64, []);
    await paintDetections(image, [{ ...detection, classId: 2 }], { captions: false, lineWidth: 2, ...style });
    return [14, 24, 34].map((x) => colourAt(image, x));
  }
  const [red, blue, green, black] = ['255,107,107', '56,189,248', '163,230,53', '0,0,0'];
  const { skeleton } = layout;
  expect(await drawn(found, { skeleton })).toEqual([red, green, blue]);
  expect(await drawn(found, {})).toEqual([red, black, blue]);
  const unsure = { ...found, keypoints: [found.keypoints[0], point('b', 34, 24, 0.4)] };
  expect(await drawn(unsure, { skeleton })).toEqual([red, black, black]);
  expect(await drawn(found, { skeleton, keypoints: false })).toEqual([black, black, black]);
  expect(await drawn(found, { skeleton, blur: true })).toEqual([black, black, black]);
});

test('a table has three columns for each point, whose names stay text', () => {
  const [header, row] = toCsv([{ detections: [] }, { detections: [found] }]).split('\n');
  expect(header).toMatch(/,y2,"'=a_x","'=a_y","'=a_score","b_x","b_y","b_score"$/);
  expect(row).toMatch(/,40,14,24,1,34.13,24,0.5$/);
  expect(toCsv([], { keypoints: ['=a', 'b'] })).toBe(`${header}\n`);
});
