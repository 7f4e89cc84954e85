import fc from 'fast-check';
import { expect, test } from 'vitest';
import { createTiny, data, linesOf, manualClock, recipe } from './fixtures/small-runs.ts';
import { planTime, usualSeconds } from './time-plan.ts';
import { train } from './train.ts';

test('a plan fills its time, with validations and stages, and does not pass it', () => {
  const between = (min, max) => fc.double({ min, max, noNaN: true });
  const anyCosts = fc.record({
    step: between(0.01, 5),
    image: between(0.001, 2),
    validation: between(0.1, 10),
    stages: fc.array(between(0, 150), { maxLength: 2 }),
  });
  fc.assert(
    fc.property(between(600, 1e5), anyCosts, fc.integer({ min: 1, max: 5000 }), (seconds, costs, all) => {
      const workload = { warmupSteps: 20, stepsApart: 50, images: all, maySample: true };
      const { schedule, images } = planTime(seconds, costs, workload);
      const { steps, validateEvery } = schedule;
      const validations =
        Math.ceil(steps / validateEvery) - Math.floor(20 / validateEvery) + costs.stages.length;
      const validating = validations * (costs.validation + images * costs.image);
      const planned = costs.stages.reduce(
        (sum, stage) => sum + stage,
        (steps - 20) * costs.step + validating,
      );
      expect(planned).toBeLessThanOrEqual(seconds * (1 + 1e-9));
      expect(planned).toBeGreaterThan(0.9 * seconds);
      expect(validating).toBeLessThan(0.22 * seconds);
    }),
    { seed: 1 },
  );
});

test('a pause does not count as the time of a step', () => {
  expect(usualSeconds([1, 3, 120, 2])).toBe(2);
});

/** A timed run on a clock by which a step takes 10 s, and a detection `detection` s. From step 30 on, a step takes `later` s. */
async function timedRun({ minutes, detection, val, stages, later = 10 }) {
  const pass = manualClock();
  const fit =
    (cost) =>
    async ({ samples }) =>
      pass(cost * samples.length * detection);
  const model = await createTiny(
    {},
    { stages: stages.map((cost) => ({ name: 'late', cost, fit: fit(cost) })) },
  );
  const events = [];
  const onProgress = (event) => {
    events.push(event);
    if (event.type === 'step') pass(event.step < 30 ? 10 : later);
    else if (event.task === 'validating') pass(detection);
  };
  const splits = {
    ...data.splits,
    val: Array.from({ length: val }, (_, at) => ({ ...data.splits.val[at % 3] })),
  };
  const options = recipe({ epochs: undefined, minutes, onProgress });
  const result = await train(model, { ...data, splits }, options);
  const warnings = events.flatMap(({ message }) => message ?? []);
  return { ...result, events, warnings, lines: await linesOf(options) };
}

test('a timed run fixes its length after the warm-up, and ends on time', async () => {
  const { steps, seconds, events, warnings } = await timedRun({
    minutes: 5,
    detection: 1,
    val: 3,
    stages: [],
  });
  const lengths = new Set(events.filter(({ type }) => type === 'step').map((event) => event.steps));
  expect([...lengths]).toEqual([undefined, steps]);
  expect(seconds).toBeGreaterThan(285);
  expect(seconds).toBeLessThanOrEqual(300.001);
  expect(warnings).toEqual([]);
});

test.each([7, 20])('it ends on time, at a low rate, when its steps come to take %i s', async (later) => {
  const { seconds, events } = await timedRun({ minutes: 15, detection: 1, val: 3, stages: [], later });
  expect(Math.abs(seconds - 900)).toBeLessThan(25);
  const rates = events.flatMap(({ type, learningRate }) => (type === 'step' ? learningRate : []));
  expect(rates.at(-1)).toBeLessThan(0.05 * Math.max(...rates));
});

test('it leaves room for stages, and samples the images where validation is dear', async () => {
  const { seconds, lines, warnings } = await timedRun({ minutes: 20, detection: 3, val: 90, stages: [5, 2] });
  expect(seconds).toBeGreaterThan(1180);
  expect(seconds).toBeLessThanOrEqual(1200.001);
  expect(lines.map(({ images }) => images)).toEqual([17, 17, 17]);
  expect(warnings).toEqual([expect.stringMatching(/Validating on 17 of the 90 images/)]);
});

test('it says when little of its time is left for gradient descent', async () => {
  const { warnings } = await timedRun({ minutes: 2, detection: 1, val: 3, stages: [10] });
  expect(warnings).toEqual([expect.stringMatching(/Less than a third.*stages take about 7\d s.*`minutes`/)]);
});
