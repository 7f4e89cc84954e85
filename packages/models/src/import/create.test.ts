import { expect, test } from 'vitest';
import type { Detector } from '../inference/detector.ts';
import { createDetector } from './create.ts';
import { fixture, weightsFile } from './darknet/fixtures/scratch.ts';
import { loadDetector } from './load.ts';

/** The biases of the last output layer's first anchor: its box and objectness, and then its classes. */
async function firstRows({ network, classes }: Detector): Promise<number[]> {
  const [, biases] = [...network.variables()].findLast(([name]) => name.endsWith('bias'));
  return [...(await biases.data()).slice(0, 5 + classes.length)];
}

test("a cfg's class rows carry over by the names that are given for Darknet's file", async () => {
  const cfg = fixture('passthrough.cfg');
  const weights = fixture('passthrough.weights');
  const before = await firstRows(await loadDetector(cfg, { weights }));
  const model = await createDetector(cfg, { classes: ['c', 'new', 'a'], weights, names: ['a', 'b', 'c'] });
  expect(await firstRows(model)).toEqual([...before.slice(0, 5), before[7], 0, before[5]]);
});

test("so do a built-in YOLO's, from a file that holds its output layers", async () => {
  const name = 'yolov3-tiny';
  const classes = ['a', 'b'];
  const untrained = await createDetector(name, { classes, weights: 'none' });
  const count = [...untrained.network.variables().values()].reduce((sum, { size }) => sum + size, 0);
  const weights = weightsFile('whole.weights', new Float32Array(count).fill(0.25));
  const [fresh] = (await firstRows(untrained)).slice(5);
  const start = async (names?: string[]) =>
    firstRows(await createDetector(name, { classes, weights, names }));
  expect((await start()).slice(4)).toEqual([0.25, fresh, fresh]);
  expect((await start(['b', 'other'])).slice(4)).toEqual([0.25, fresh, 0.25]);
});

test("a file's contents in the place of a model or its weights give a short message", async () => {
  for (const contents of [Buffer.alloc(1e6), 'x'.repeat(1e6)]) {
    await expect(createDetector(contents, { classes: ['a'] })).rejects.toThrow(/^.{20,400}$/);
    await expect(createDetector('yolov3', { classes: ['a'], weights: contents })).rejects.toThrow(
      /^.{20,400}$/,
    );
  }
});
