import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { readCheckpoint } from '@det/models/internal';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { needMpi, resultOf } from '../../../core/src/distributed/fixtures/mpi.ts';
import { generateScenes } from '../scenes/generate.ts';

const folder = mkdtempSync(join(tmpdir(), 'det-ranks-'));
beforeAll(() => generateScenes(join(folder, 'scenes'), { train: 12, val: 5, test: 1, size: 64 }));
afterAll(() => rmSync(folder, { recursive: true }));
needMpi();

const script = new URL('fixtures/rank.mjs', import.meta.url);
const run = (count, scenario, args = [], env = {}) =>
  resultOf(count, script, [scenario, folder, ...args], { env });
const lastOf = (name) => readCheckpoint(join(folder, name, 'last.safetensors'));

test('two ranks of batch 2 give the gradients and losses of one process of batch 4, in every family', async () => {
  const [families] = await run(2, 'gradients');
  expect(families).toHaveLength(11);
  for (const { name, error, losses, wholeLosses } of families) {
    expect.soft(error, name).toBeLessThan(1e-5);
    for (const [term, value] of Object.entries(wholeLosses))
      expect.soft(Math.abs(losses[term] - value), `${name} ${term}`).toBeLessThanOrEqual(1e-5 * value);
  }
});

test('after 20 steps, ranks with other canvases and capacities hold identical weights and statistics', async () => {
  const [first, second] = await run(2, 'steps');
  first.forEach(({ start, end, applied, shapes }, model) => {
    expect(applied).toEqual(Array(20).fill(true));
    expect(end).not.toBe(start);
    expect(second[model].end).toBe(end);
    expect(shapes.map((extent, axis) => extent === second[model].shapes[axis])).toEqual([false, false]);
  });
});

test('ranks train, validate, stop, skip and refuse together', async () => {
  const [first, second] = await run(2, 'runs');
  expect([first.steps.length, second.steps, second.warnings]).toEqual([21, [], []]);
  for (const key of ['result', 'digest', 'evaluations', 'timed', 'staged', 'refusals', 'curve'])
    expect(second[key], key).toEqual(first[key]);
  const files = ['best.safetensors', 'last.safetensors', 'metrics.jsonl', 'report.html'];
  expect(readdirSync(join(folder, 'whole')).sort()).toEqual(files);

  // The test split has fewer images than there are ranks.
  for (const [shared, alone] of first.evaluations) {
    expect(shared).toEqual(alone);
    expect(alone.detections.flat().length).toBeGreaterThan(20);
  }
  expect(first.evaluations[0][0].metrics.box.ap50).toBeGreaterThan(0);
  expect(first.result.best.images).toBe(5);

  expect([first.stop, second.stop]).toEqual(['Rank 1 was stopped: enough', 'enough']);
  expect(first.warnings).toContainEqual(
    expect.stringMatching(/^Step 1 was not applied: the odd loss is not finite on [^,]*png\.$/),
  );
  expect([first.timed.best.stage, first.staged[1]]).toEqual(['svm', 5]);
  expect(first.refusals).toEqual([
    expect.stringContaining('Ranks 0 and 1 differ in seed: 0 and 1.'),
    expect.stringContaining('Ranks 0 and 1 differ in their data'),
    expect.stringMatching(/^cannot-write in out: .*already holds a run/),
    expect.stringContaining('too few for 2 ranks'),
  ]);
});

test('a run that goes from two ranks to three and to one takes the steps of an unbroken one', async () => {
  const [expected] = await run(2, 'resume', ['unbroken', '99']);
  // SGD's rate for 4 images, at the start of the one cycle.
  expect([expected.length, expected[0]]).toEqual([9, expect.closeTo(0.005 / 25, 9)]);
  const rates = [];
  for (const [count, last, RESUME] of [
    [2, '1', ''],
    [3, '4', '1'],
    [1, '99', '1'],
  ]) {
    const [own] = await run(count, 'resume', ['broken', last], { RESUME });
    expect(own.length).toBeGreaterThan(0);
    rates.push(...own);
  }
  expect(rates).toEqual(expected);
  const [broken, unbroken] = await Promise.all(['broken', 'unbroken'].map(lastOf));
  for (const [name, { data }] of unbroken.tensors) {
    const gaps = broken.tensors.get(name).data.map((value, at) => Math.abs(value - data[at]));
    expect(
      gaps.reduce((most, gap) => Math.max(most, gap)),
      name,
    ).toBeLessThan(1e-4);
  }
});
