import fc from 'fast-check';
import { expect, test } from 'vitest';
import { scoreDetections } from '../metrics/score.ts';
import { analyse, totalErrors } from './analyse.ts';
import { guess, label, sampleOf } from './fixtures/cases.ts';

const classes = ['cat', 'dog', 'fox'];
const noErrors = { class: 0, place: 0, duplicate: 0, background: 0, missed: 0 };
const ofOne = (objects, detections, options = {}) =>
  analyse([sampleOf(objects)], [detections], classes, options);
const cells = ({ confusion }) =>
  Object.fromEntries(confusion.map((cell) => [`${cell.trueClassId} ${cell.detectedClassId}`, cell.count]));
const sum = (values) => values.reduce((total, value) => total + value, 0);

test('one error of each kind', () => {
  const analysis = ofOne(
    [label(0, 0), label(0, 50), label(1, 100), label(1, 150)],
    [guess(0, 0, 0.9), guess(0, 2, 0.9), guess(1, 50, 0.9), guess(1, 110, 0.9), guess(2, 250, 0.9)],
  );
  expect(analysis.errors).toEqual({ class: 1, place: 1, duplicate: 1, background: 1, missed: 1 });
  expect(analysis.worst[0].verdicts.map(({ kind, box }) => `${box.x1} ${kind}`)).toEqual([
    ...['0 right', '2 duplicate', '50 class', '110 place', '250 background'],
    ...['50 mistaken', '100 mistaken', '150 missed'],
  ]);
  expect(cells(analysis)).toEqual({ '0 0': 1, '0 1': 1, '1 -1': 2, '-1 0': 1, '-1 1': 1, '-1 2': 1 });
  expect(analysis.best).toMatchObject({ precision: 1 / 5, recall: 1 / 4, f1: 2 / 9 });
  expect(analysis.classes).toMatchObject([
    { name: 'cat', objects: 2, precision: 0.5, recall: 0.5 },
    { name: 'dog', objects: 2, precision: 0, recall: 0 },
    { name: 'fox', objects: 0, precision: 0, recall: null, curve: [] },
  ]);
});

test('an object that is found is confused with nothing, even by a higher score', () => {
  const analysis = ofOne([label(0, 0)], [guess(1, 0, 0.9), guess(0, 0, 0.6)]);
  expect(analysis.errors).toEqual({ ...noErrors, class: 1 });
  expect(cells(analysis)).toEqual({ '0 0': 1, '-1 1': 1 });
});

test('crowds count neither way, and difficult objects likewise under VOC', () => {
  const objects = [label(0, 0), label(0, 50, { crowd: true }), label(1, 100, { difficult: true })];
  const inCrowd = [guess(0, 0, 0.9), guess(0, 50, 0.9), guess(0, 51, 0.9)];
  expect(ofOne(objects, inCrowd).errors).toEqual({ ...noErrors, missed: 1 });
  for (const detections of [inCrowd, [...inCrowd, guess(1, 100, 0.9)]]) {
    const { best, worst } = ofOne(objects, detections, { metric: 'voc' });
    expect(best).toMatchObject({ objects: 1, detections: 1, f1: 1 });
    expect(worst).toEqual([]);
  }
});

/** Each image has one object, and a right and a wrong detection. */
function separable(images, right, wrong, options = {}) {
  const samples = Array.from({ length: images }, (_, id) => sampleOf([label(0, 0)], id));
  const detections = samples.map(() => [guess(0, 0, right), ...wrong.map((score) => guess(0, 100, score))]);
  return analyse(samples, detections, classes, options);
}

test('the threshold lies midway between the wrong scores and the right ones', () => {
  expect(separable(10, 0.405, [0.2])).toMatchObject({ threshold: 0.3, best: { f1: 1 } });
  expect(separable(10, 0.905, [], { threshold: 0.7 }).threshold).toBe(0.8);
});

test('scores need not be fractions', () => {
  expect(separable(10, 100, [60]).best).toMatchObject({ threshold: 80, f1: 1 });
  expect(separable(10, -1, [-2]).best.f1).toBe(1);
});

test('the default stays at 0.5 for a barely trained model, and on too few objects', () => {
  const spraying = separable(50, 0.07, Array(30).fill(0.07));
  expect(spraying).toMatchObject({ threshold: 0.5, best: { threshold: 0.06, recall: 1 } });
  expect(separable(9, 0.405, [0.2])).toMatchObject({ threshold: 0.5, best: { threshold: 0.3 } });
});

test('everything is counted at the threshold that it gives', () => {
  expect(separable(9, 0.405, [0.2])).toMatchObject({
    chosen: { threshold: 0.5, found: 0 },
    errors: { ...noErrors, missed: 9 },
    classes: [{ recall: 0 }, {}, {}],
  });
  // Nothing is known of 0.5 where the scores were cut above it.
  expect(separable(9, 0.905, [], { threshold: 0.7 })).toMatchObject({ threshold: 0.8, chosen: { found: 9 } });
});

test('no detections, no objects, no images', () => {
  const nothingFound = { threshold: 0.5, best: { threshold: 0.5, f1: 0 } };
  expect(ofOne([label(0, 0)], [])).toMatchObject({ ...nothingFound, errors: { missed: 1 } });
  expect(ofOne([], [guess(0, 0, 0.9)])).toMatchObject({ ...nothingFound, errors: { background: 1 } });
  expect(analyse([], [], classes)).toMatchObject({ ...nothingFound, errors: noErrors });
});

const classId = fc.nat(2);
const x = fc.nat(60);
const rarely = fc.nat(6).map((value) => value === 6);
const images = fc.array(
  fc.record({
    objects: fc.array(
      fc.tuple(classId, x, fc.record({ crowd: rarely, difficult: rarely })).map((parts) => label(...parts)),
      { maxLength: 6 },
    ),
    // Twentieths tie with each other and with thresholds.
    found: fc.array(fc.tuple(classId, x, fc.nat(20)).map(([id, at, score]) => guess(id, at, score / 20))),
  }),
  { minLength: 1, maxLength: 5 },
);

test.each(['coco', 'voc'] as const)('it agrees with the %s metric, and its counts add up', (metric) => {
  const property = fc.property(images, fc.constantFrom(2, 100), (drawn, maxDetections) => {
    const samples = drawn.map(({ objects }, id) => sampleOf(objects, id));
    const detections = drawn.map(({ found }) => found);
    const rules = { metric, maxDetections, iou: 0.5 };
    const { best, chosen, sweep, errors, worst, ...analysis } = analyse(samples, detections, classes, rules);
    const score = (lists) => scoreDetections(samples, lists, { classes, ...rules }).classes;
    const whole = score(detections);
    const cut = score(detections.map((list) => list.filter((one) => one.score > analysis.threshold)));
    for (const [id, { objects, curve, recall }] of analysis.classes.entries()) {
      expect(objects).toBe(whole[id].objects);
      if (metric === 'voc' || objects === 0) continue;
      expect(sum(curve) / 101).toBeCloseTo(whole[id].ap50 as number, 12);
      expect(recall).toBe(cut[id].ar100);
    }
    for (const key of ['objects', 'detections', 'found']) {
      expect(sum(analysis.classes.map((one) => one[key]))).toBe(chosen[key]);
    }
    expect(totalErrors(errors) - errors.missed).toBe(chosen.detections - chosen.found);
    expect(errors.missed).toBeLessThanOrEqual(chosen.objects - chosen.found);
    expect(best.f1).toBe(Math.max(...sweep.map(({ f1 }) => f1)));
    const counts = worst.map((image) => totalErrors(image.errors));
    expect(counts).toEqual(counts.toSorted((a, b) => b - a));
  });
  fc.assert(property, { seed: 7, numRuns: 60 });
});
