import { fileURLToPath } from 'node:url';
import type { Box } from '@det/core';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import type { LabelledObject, Sample } from '../data/dataset.ts';
import { loadDataset } from '../data/load.ts';
import pycocotools from './fixtures/expected.json' with { type: 'json' };
import { NO_FIGURES } from './metrics.ts';
import { readDetections } from './results.ts';
import { detectionLimitWarning, METRIC_NAMES, type ScoreOptions, scoreDetections } from './score.ts';

const square = (x: number, side = 10): Box => ({ x1: x, y1: 0, x2: x + side, y2: side });
const found = (box: Box, score = 1) => ({ classId: 0, score, box });
const object = (box: Box, fields: Partial<LabelledObject> = {}): LabelledObject => {
  const area = (box.x2 - box.x1) * (box.y2 - box.y1);
  return { classId: 0, box, crowd: false, difficult: false, area, ...fields };
};
const sample = (objects: LabelledObject[], id = 0): Sample => ({
  id,
  file: 'a.jpg',
  width: 9999,
  height: 99,
  objects,
});
const score = (objects: LabelledObject[], boxes: Box[], options: Partial<ScoreOptions> = {}) =>
  scoreDetections([sample(objects)], [boxes.map((box) => found(box))], { classes: ['cat'], ...options }).box;

describe('COCO', () => {
  test.each(pycocotools)('equals pycocotools with a limit of $maxDetections', async (expected) => {
    const fixture = (name: string) => fileURLToPath(new URL(`fixtures/${name}`, import.meta.url));
    const dataset = await loadDataset(fixture('instances_val.json'));
    const { classes, splits } = dataset;
    const detections = await readDetections(fixture('results.json'), dataset, splits.val);
    const metrics = scoreDetections(splits.val, detections, {
      classes,
      maxDetections: expected.maxDetections,
    });
    const close = (value: number | null) => (value === null ? null : expect.closeTo(value, 12));
    expect(Object.values(metrics.box)).toEqual(Object.values(expected.box).map(close));
    expect(metrics.classes.map(({ ap }) => ap)).toEqual(expected.classes.map(close));
  });

  test('a size range with no objects is null, and a miss is 0', () => {
    expect(score([object(square(0))], [])).toMatchObject({ ap: 0, apSmall: 0, apLarge: null, arLarge: null });
    expect(score([], [square(0)])).toEqual(NO_FIGURES);
  });

  test('a raised limit counts 500 objects, and the default one is warned of', () => {
    const boxes = Array.from({ length: 500 }, (_, index) => square(12 * index));
    const objects = boxes.map((box) => object(box));
    expect(score(objects, boxes).ar100).toBeCloseTo(0.2);
    expect(score(objects, boxes, { maxDetections: 500 })).toMatchObject({ ap: 1, ar100: 1 });
    expect(detectionLimitWarning([sample(objects)])).toContain('at least 500');
    expect(detectionLimitWarning([sample(objects)], 500)).toBeUndefined();
  });
});

describe('VOC', () => {
  test('integrates over all points or eleven', () => {
    // Hit, duplicate, miss, hit, hit: precisions 1, 3/5 and 3/5 at recalls 1/4, 2/4 and 3/4.
    const objects = [0, 20, 40, 60].map((x) => object(square(x)));
    const boxes = [0, 0, 100, 20, 40].map((x) => square(x));
    const ap = expect.closeTo((1 + 0.6 + 0.6) / 4, 12);
    expect(score(objects, boxes, { metric: 'voc' })).toEqual({ ...NO_FIGURES, ap, ap50: ap });
    expect(score(objects, boxes, { metric: 'voc07' }).ap).toBeCloseTo((3 + 5 * 0.6) / 11, 12);
  });

  test('ignores difficult objects and crowds', () => {
    const objects = [
      object(square(0), { difficult: true }),
      object(square(20, 50), { crowd: true }),
      object(square(30)),
    ];
    expect(score(objects, [square(0), square(0), square(50), square(30)], { metric: 'voc' }).ap).toBe(1);
  });

  test('gives a detection only its best object, where COCO gives the next best', () => {
    const objects = [object(square(0)), object(square(2))];
    expect(score(objects, [square(0), square(0)], { metric: 'voc' }).ap50).toBe(0.5);
    expect(score(objects, [square(0), square(0)]).ap50).toBe(1);
  });

  test('counts both corner pixels', () => {
    // The overlap is 3/6 with inclusive corners and 2/5 without.
    const [objects, boxes] = [[object({ ...square(0), x2: 5 })], [{ ...square(0), x2: 2 }]];
    expect(score(objects, boxes, { metric: 'voc' }).ap).toBe(1);
    expect(score(objects, boxes, { iou: 0.5 }).ap).toBe(0);
    expect(score(objects, boxes, { metric: 'voc', iou: 0.51 })).toMatchObject({ ap: 0, ap50: null });
  });
});

describe.each(METRIC_NAMES)('%s properties', (metric) => {
  const box = fc.tuple(fc.nat(30), fc.integer({ min: 5, max: 40 })).map(([x, side]) => square(x, side));
  const detection = fc.tuple(box, fc.integer({ min: 1, max: 4 })).map(([where, rank]) => found(where, rank));
  const image = fc.record({ boxes: fc.array(box, { minLength: 1 }), detections: fc.array(detection) });
  const images = fc.array(image, { minLength: 1, maxLength: 5 }).map((list) =>
    list.map(({ boxes, detections }, id) => ({
      truth: sample(
        boxes.map((b) => object(b)),
        id,
      ),
      detections,
    })),
  );
  type Images = typeof images extends fc.Arbitrary<infer Value> ? Value : never;
  const scoreAll = (list: Images) =>
    scoreDetections(
      list.map(({ truth }) => truth),
      list.map(({ detections }) => detections),
      { classes: ['cat'], metric },
    ).box;
  const holds = (check: (list: Images) => void) =>
    fc.assert(
      fc.property(images, (list) => void check(list)),
      { seed: 1, numRuns: 50 },
    );

  test('the order of the images changes nothing, even with tied scores', () => {
    holds((list) => expect(scoreAll(list.toReversed())).toEqual(scoreAll(list)));
  });

  test('a miss with the lowest score changes nothing', () => {
    const withMiss = (entry: Images[0]) => ({
      ...entry,
      detections: [found(square(500), 0), ...entry.detections],
    });
    holds((list) => expect(scoreAll(list.map(withMiss))).toEqual(scoreAll(list)));
  });
});

test('bad input is refused by name', () => {
  const run = (detections: object[][]) =>
    scoreDetections([sample([])], detections as never, { classes: ['cat'] });
  expect(() => run([])).toThrow('0 lists of detections for 1 samples');
  expect(() => run([[{ ...found(square(0)), classId: 1 }]])).toThrow('a.jpg has class 1');
  expect(() => run([[found(square(0), Number.NaN)]])).toThrow('not a finite number');
  expect(() => score([], [], { iou: 50 })).toThrow('iou');
});
