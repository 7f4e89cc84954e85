import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createDetector, type Detector, exportOnnx, loadDetector } from '@det/models';
import { afterAll, beforeAll, expect, test } from 'vitest';
import type { Dataset, Sample } from './data/dataset.ts';
import { evaluate } from './evaluate.ts';
import type { TrainEvent } from './history/events.ts';
import { findLearningRate } from './training/lr-find.ts';
import { type TrainResult, train } from './training/train.ts';

/** A dark ring, twice as wide as high, on a wavy ground. */
function ring(index: number): Sample {
  const [width, height, radius] = [120, 90, 7 + (index % 5) * 2];
  const [x, y] = [32 + ((index * 37) % 56), 17 + ((index * 23) % 56)];
  const data = Uint8Array.from({ length: 3 * width * height }, (_, at) => {
    const [column, row] = [Math.floor(at / 3) % width, Math.floor(at / 3 / width)];
    const distance = Math.hypot((column + 0.5 - x) / 2, row + 0.5 - y) / radius;
    return distance > 0.5 && distance < 1
      ? 30
      : 150 + 60 * Math.sin(index + column / 5) * Math.cos(row / (3 + (index % 4)));
  });
  const box = { x1: x - 2 * radius, y1: y - radius, x2: x + 2 * radius, y2: y + radius };
  const objects = [{ classId: 0, box, crowd: false, difficult: false, area: 8 * radius ** 2 }];
  return { id: index, file: `ring-${index}`, width, height, image: { width, height, data }, objects };
}

const rings = (count: number, first: number): Sample[] =>
  Array.from({ length: count }, (_, at) => ring(first + at));

const data: Dataset = {
  format: 'coco',
  classes: ['ring'],
  problems: [],
  splits: { train: rings(16, 0), val: rings(12, 16), test: rings(12, 28) },
};
const config = { window: 14, positives: 300, negatives: 300, features: 300 };
const create = (threads = 2) =>
  createDetector('viola-jones', { classes: data.classes, size: 120, config, threads });
const weightsOf = ({ network }: Detector) =>
  Promise.all([...network.variables().values()].map((variable) => variable.data()));

let folder: string;
let model: Detector;
let result: TrainResult;
const events: TrainEvent[] = [];

beforeAll(async () => {
  folder = await mkdtemp(join(tmpdir(), 'det-cascade-'));
  model = await create();
  result = await train(model, data, {
    out: join(folder, 'whole'),
    epochs: 3,
    onProgress: (event) => events.push(event),
  });
});
afterAll(() => rm(folder, { recursive: true }));

test("finds the objects of new images, with a window of the objects' shape", async () => {
  expect((await evaluate(model, data, { split: 'test' })).box.ap50).toBeGreaterThanOrEqual(0.9);
  expect([...(await model.network.cascade.window.data())]).toEqual([20, 10]);
});

test('takes no step of gradient descent, and says so', async () => {
  expect(result).toMatchObject({ steps: 0, stoppedEarly: false, best: { stage: 'adaboost' } });
  expect(events).toContainEqual({
    type: 'warning',
    message: expect.stringMatching(/so it ignores epochs\.$/),
  });
  expect(await readFile(join(folder, 'whole/report.html'), 'utf8')).toMatch(
    /trained on 16 images<.*no gradient descent/s,
  );
  await expect(findLearningRate(model, data)).rejects.toThrow(/no learning rate/);
});

test('detects the same after saving and loading, and refuses to be exported', async () => {
  const images = data.splits.test.map(({ image }) => image);
  expect(await (await loadDetector(result.checkpoint)).detect(images)).toEqual(await model.detect(images));
  await expect(exportOnnx(model, join(folder, 'ring.onnx'))).rejects.toThrow(
    /viola-jones runs in a kernel that ONNX/,
  );
});

test('a run that is stopped and resumed on other threads gives the same cascade', async () => {
  const [out, controller] = [join(folder, 'stopped'), new AbortController()];
  const onProgress = (event: TrainEvent) =>
    event.type === 'stage' && /stage 2/.test(event.activity) && controller.abort('stop');
  await expect(train(await create(), data, { out, signal: controller.signal, onProgress })).rejects.toBe(
    'stop',
  );
  const resumed = await create(1);
  await train(resumed, data, { out, resume: true });
  expect(await weightsOf(resumed)).toEqual(await weightsOf(model));
});

const withTraining = (change: (sample: Sample) => Partial<Sample>): Dataset => ({
  ...data,
  splits: { ...data.splits, train: data.splits.train.map((sample) => ({ ...sample, ...change(sample) })) },
});
const plain = { width: 120, height: 90, data: new Uint8Array(3 * 120 * 90) };
const crowd = { classId: 0, box: { x1: 0, y1: 0, x2: 120, y2: 90 }, crowd: true, difficult: false, area: 1 };

test.each([
  ['no objects', withTraining(() => ({ objects: [] })), /train split has no object/],
  ['plain objects', withTraining(() => ({ image: plain })), /too plain/],
  [
    'only crowds around them',
    withTraining(({ objects }) => ({ objects: [...objects, crowd] })),
    /no background/,
  ],
])('refuses images with %s', async (name, bad, message) => {
  await expect(train(await create(), bad, { out: join(folder, name), onProgress() {} })).rejects.toThrow(
    message,
  );
});

test('refuses several classes, and says how to pick one', async () => {
  await expect(createDetector('viola-jones', { classes: ['a', 'b'] })).rejects.toThrow(
    /there are 2: a, b. Pick one with `selectClasses/,
  );
});
