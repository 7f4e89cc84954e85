import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { writeFolder } from '../data/fixtures/scratch-dataset.ts';
import { loadDataset } from '../data/load.ts';
import { keypointsField } from '../fields/keypoints.ts';
import pycocotools from './fixtures/keypoints/expected.json' with { type: 'json' };
import { scoreIntervals } from './interval.ts';
import { readDetections, writeResults } from './results.ts';
import { scoreDetections } from './score.ts';

const fixture = (name: string) => fileURLToPath(new URL(`fixtures/keypoints/${name}`, import.meta.url));

test('the ten keypoint figures equal those of pycocotools, also after the results are written', async () => {
  const dataset = await loadDataset(fixture('person_keypoints_val.json'));
  const { classes, splits } = dataset;
  const detections = await readDetections(fixture('results.json'), dataset, splits.val);
  const metrics = scoreDetections(splits.val, detections, { classes });
  expect(Object.keys(pycocotools)).toHaveLength(10);
  for (const [name, value] of Object.entries(pycocotools)) {
    expect(value).toBeGreaterThan(0.1);
    expect(metrics.keypoints[name], name).toBeCloseTo(value, 12);
  }
  const [low, high] = scoreIntervals(splits.val, detections, metrics, { classes }).keypointsInterval;
  expect([low < metrics.keypoints.ap, metrics.keypoints.ap < high]).toEqual([true, true]);

  const file = join(await writeFolder({}), 'results.json');
  await writeResults(file, dataset, splits.val, detections);
  expect(JSON.parse(await readFile(file, 'utf8'))[0].keypoints).toHaveLength(51);
  expect(
    scoreDetections(splits.val, await readDetections(file, dataset, splits.val), { classes }).keypoints,
  ).toEqual(metrics.keypoints);
});

const box = { x1: 0, y1: 0, x2: 100, y2: 100 };
const object = (x?: number) => ({
  ...{ classId: 0, box, crowd: false, difficult: false, area: 100 ** 2 },
  keypoints: x === undefined ? undefined : [{ name: 'nose', x, y: 50, visibility: 2 }],
});
const found = (x: number, score = 1, name = 'nose') => ({
  classId: 0,
  score,
  box,
  keypoints: [{ name, x, y: 50, score: 1 }],
});
const sample = (objects) => ({ id: 1, file: 'a.jpg', width: 100, height: 100, objects });
const score = (objects, detections, options = {}) =>
  scoreDetections([sample(objects)], [detections], { classes: ['cat'], ...options });

test("an animal's nose has the default constant, or the one that is given", () => {
  // OKS is exp(−d² / (8 σ² area)), which is 0.5 at this distance.
  const reach = (sigma: number) => 100 * sigma * Math.sqrt(8 * Math.LN2);
  const ap50 = (miss: number, options?) => score([object(0)], [found(miss)], options).keypoints.ap50;
  expect([ap50(reach(0.05) - 0.01), ap50(reach(0.05) + 0.01)]).toEqual([1, 0]);
  expect([-0.01, 0.01].map((more) => ap50(reach(0.2) + more, { oksSigmas: [0.2] }))).toEqual([1, 0]);
  expect(() => ap50(0, { oksSigmas: [0.1, 0.2] })).toThrow('2 OKS sigmas for 1 keypoints');
});

test.each(['coco', 'voc'])('%s: an object without points need not be found', (metric) => {
  expect(score([object(0), object()], [found(90), found(0, 0.5)], { metric }).keypoints.ap).toBe(1);
});

test("a crowded image raises COCO's limit of 20, unless that is asked for", () => {
  const objects = Array.from({ length: 40 }, () => object(50));
  const detections = objects.map(() => found(50));
  expect(score(objects, detections).keypoints.ar100).toBe(1);
  expect(score(objects, detections, { maxDetections: 20 }).keypoints.ar100).toBe(0.5);
});

test('refuses points that are missing, not finite or named otherwise', () => {
  expect(() => score([object(0)], [found(0), { ...found(0), keypoints: undefined }])).toThrow(
    'a.jpg has no keypoints',
  );
  expect(() => score([object(0)], [found(Number.NaN)])).toThrow('not finite');
  expect(() => score([object(0)], [found(0, 1, 'snout')])).toThrow(`lack the labels' keypoint "nose"`);
});

test('a result with the wrong number of points is named', async () => {
  const text = JSON.stringify([{ image_id: 1, category_id: 0, score: 1, keypoints: [1, 2, 1, 3, 4, 1] }]);
  const file = join(await writeFolder({ 'results.json': text }), 'results.json');
  const val = [sample([])];
  const dataset = { classes: ['cat'], keypoints: { names: ['nose'] }, splits: { val } };
  await expect(readDetections(file, dataset, val)).rejects.toThrow('results[0] has 2 keypoints');
});

test("a model's points match the data set's by name, or else by order where they have only numbers", () => {
  const translate = (own: string[], names: string[]) => {
    const change = keypointsField.translate({ keypoints: { names: own } }, { keypoints: { names } });
    return typeof change === 'string' ? change : change.convert(own.map((name, x) => ({ name, x })));
  };
  expect(translate(['nose', 'left_ear', 'tail'], ['Tail', 'left-ear'])).toEqual([
    { name: 'Tail', x: 2 },
    { name: 'left-ear', x: 1 },
  ]);
  expect(translate(['nose', 'tail'], ['0', '1'])[1]).toEqual({ name: '1', x: 1 });
  expect(translate(['nose', 'tail'], ['nose', 'paw'])).toMatch(
    /no keypoint for the data set's paw, so keypoints are not scored/,
  );
});
