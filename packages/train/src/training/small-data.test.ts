import { existsSync } from 'node:fs';
import { readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { selectClasses } from '../data/select-classes.ts';
import { bestOf, hasStalled } from '../history/best.ts';
import {
  createTiny,
  data,
  linesOf,
  recipe,
  stateOf,
  stopAt,
  storedIn,
  weightsOf,
} from './fixtures/small-runs.ts';
import { scheduleDefault } from './schedule.ts';
import { train } from './train.ts';

async function eventsOf(model, dataset, options) {
  const events = [];
  const result = await train(model, dataset, { ...options, onProgress: (event) => events.push(event) });
  const warnings = events.filter(({ type }) => type === 'warning').map(({ message }) => message);
  return { events, warnings, result };
}

test('the default length is 12 epochs or 800 steps, whichever is more, with at most 12 validations', () => {
  fc.assert(
    fc.property(fc.integer({ min: 1, max: 5000 }), (stepsPerEpoch) => {
      const { steps, validateEvery } = scheduleDefault(stepsPerEpoch);
      expect(steps).toBeGreaterThanOrEqual(Math.max(800, 12 * stepsPerEpoch));
      expect(steps).toBeLessThan(Math.max(800 + stepsPerEpoch, 12 * stepsPerEpoch + 1));
      expect(Math.ceil(steps / validateEvery)).toBeLessThanOrEqual(12);
    }),
    { seed: 1 },
  );
  expect(scheduleDefault(2, 1).validateEvery).toBe(2);
});

test('a run without a length reports the plan that it then follows, and gives each AP an interval', async () => {
  const options = recipe({ epochs: undefined, batch: 7 });
  const { events, result } = await eventsOf(await createTiny(), data, options);
  expect(events[0]).toMatchObject({ type: 'plan', steps: 800, epochs: 800, imagesPerStep: 7 });
  expect(result.steps).toBe(800);
  const lines = await linesOf(options);
  for (const { interval, box } of lines) expect(interval[0] <= box.ap && box.ap <= interval[1]).toBe(true);
  expect(result.best).toEqual(lines.at(-1));
});

describe('the best validation', () => {
  const scored = (aps, { images = 100, width = 0.1, first = 1 } = {}) =>
    aps.map((ap, at) => ({ step: first + at, images, box: { ap }, interval: width && [ap, ap + width] }));

  test('is the highest on enough images, and the latest on too few', () => {
    const aps = [0.2, 0.5, 0.4];
    expect(bestOf(scored(aps)).step).toBe(2);
    expect(bestOf(scored(aps, { images: 5 })).step).toBe(3);
    expect(bestOf(scored(aps, { width: 0.4 })).step).toBe(3);
  });

  test('stays the highest in a run that was stored without intervals', () => {
    const stored = scored([0.2, 0.5, 0.4], { images: 2 }).map(({ interval, ...rest }) => rest);
    expect(bestOf(stored).step).toBe(2);
  });

  test('is never lower than the start, which does not use up patience', () => {
    const aps = fc.array(fc.double({ min: 0, max: 0.5, noNaN: true }), { minLength: 1 });
    fc.assert(
      fc.property(aps, fc.constantFrom(2, 100), (list, images) => {
        expect(bestOf(scored(list, { images, first: 0 })).box.ap).toBeGreaterThanOrEqual(list[0]);
      }),
      { seed: 1 },
    );
    const [start, later] = scored([0.5, 0.3], { first: 0 });
    expect(bestOf([{ ...start, lacksClasses: true }, later])).toBe(later);
    expect(hasStalled(scored([0.5, 0.3, 0.35, 0.4], { first: 0 }), 2)).toBe(false);
  });
});

test('a trained model is scored first, and comes back unchanged from a run that spoils it', async () => {
  const model = await createTiny();
  // Labels that are the model's own detections give it an AP of 1.
  const relabel = async (sample) => {
    const [{ box }] = (await model.detect(sample.file)).detections;
    return { ...sample, objects: [{ ...sample.objects[0], classId: 0, box }] };
  };
  const first = recipe({ epochs: 1 });
  await train(model, data, first);
  expect((await linesOf(first))[0].step).toBe(4);
  const val = await Promise.all(data.splits.val.map(relabel));
  model.threshold = 0.23;
  const before = await weightsOf(model);
  const options = recipe({ learningRate: 1 });
  const { result } = await eventsOf(model, { ...data, splits: { ...data.splits, val } }, options);
  expect((await linesOf(options)).map(({ step }) => step)).toEqual([0, 4, 8, 12]);
  expect(result.best).toMatchObject({ step: 0, box: { ap: expect.closeTo(1) } });
  expect(await weightsOf(model)).toEqual(before);
  expect(model.threshold).toBe(0.23);
});

describe('trainOnAll', () => {
  test('trains on every split, claims no AP, keeps the last weights and resumes', async () => {
    const whole = await createTiny();
    const options = recipe({ trainOnAll: true });
    const { result, warnings } = await eventsOf(whole, data, options);
    expect(warnings).toEqual([]);
    expect((await stateOf(options)).data).toMatchObject({ train: { images: 11 }, val: { images: 0 } });
    expect(result).toMatchObject({ steps: 18, best: { step: 18, images: 0, box: { ap: null } } });
    expect((await storedIn(options, 'best')).description.classes).toEqual(data.classes);

    const broken = recipe({ trainOnAll: true });
    await expect(train(await createTiny(), data, { ...broken, ...stopAt(8) })).rejects.toThrow('stopped');
    const resumed = await createTiny();
    await train(resumed, data, { out: broken.out, resume: true });
    expect(await weightsOf(resumed)).toEqual(await weightsOf(whole));
  });

  test('fills a given time, and refuses options that need a validation', async () => {
    const timed = recipe({ trainOnAll: true, epochs: undefined, minutes: 0.005 });
    expect(existsSync((await eventsOf(await createTiny(), data, timed)).result.checkpoint)).toBe(true);
    await expect(train(await createTiny(), data, recipe({ trainOnAll: true, patience: 2 }))).rejects.toThrow(
      /no image to validate on.*patience/,
    );
  });
});

describe('a learnt class that the labels lack', () => {
  const [lost, ...others] = data.classes;
  const fewer = selectClasses(data, others);
  const createTrained = async () => Object.assign(await createTiny(), { learntClasses: data.classes });

  test('is named in a warning before the first step', async () => {
    const { events } = await eventsOf(await createTrained(), fewer, recipe({ epochs: 1 }));
    expect(events[0].message).toMatch(new RegExp(`will forget ${lost},.*keepClasses`));
  });

  test('is labelled in just those of several data sets that lack it', async () => {
    const [first, ...rest] = data.splits.train;
    const splits = { ...data.splits, train: [{ ...first, absentClasses: [lost] }, ...rest] };
    const options = recipe({ epochs: 1, keepClasses: true });
    await eventsOf(await createTrained(), { ...data, splits }, options);
    const labels = JSON.parse(await readFile(join(options.out, 'kept-labels.json'), 'utf8'));
    expect(labels.map(({ length }) => length)).toEqual([1, 0, 0, 0, 0, 0, 0]);
  });

  test('is labelled by the model with keepClasses, and a resumed run has the same labels', async () => {
    const whole = await createTrained();
    const [{ box }] = (await whole.detect(fewer.splits.train[0].file)).detections;
    const options = recipe({ keepClasses: true });
    const { warnings } = await eventsOf(whole, fewer, options);
    expect(warnings.join()).not.toContain('forget');
    const labels = JSON.parse(await readFile(join(options.out, 'kept-labels.json'), 'utf8'));
    expect(labels).toHaveLength(7);
    expect(labels[0]).toMatchObject([{ classId: 0, box: { x2: box.x2, y2: box.y2 } }]);

    const broken = recipe({ keepClasses: true });
    await expect(train(await createTrained(), fewer, { ...broken, ...stopAt(6) })).rejects.toThrow('stopped');
    await train(await createTiny(), fewer, { out: broken.out, resume: true });
    const lossesOf = async (run) => (await linesOf(run)).map(({ losses }) => losses);
    expect(await lossesOf(broken)).toEqual(await lossesOf(options));
    const plain = recipe();
    await eventsOf(await createTrained(), fewer, plain);
    expect(await lossesOf(plain)).not.toEqual(await lossesOf(options));

    await rm(join(broken.out, 'kept-labels.json'));
    await expect(train(await createTiny(), fewer, { out: broken.out, resume: true })).rejects.toThrow(
      'kept-labels.json',
    );
  });
});
