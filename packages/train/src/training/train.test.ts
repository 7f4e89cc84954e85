import { spawnSync } from 'node:child_process';
import { cpSync } from 'node:fs';
import { cp, mkdir, readFile, utimes, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { createDetector, loadDetector } from '@det/models';
import sharp from 'sharp';
import { beforeAll, describe, expect, test } from 'vitest';
import { loadDataset } from '../data/load.ts';
import { evaluate } from '../evaluate.ts';
import {
  createTiny,
  data,
  folder,
  linesOf,
  manualClock,
  recipe,
  stateOf,
  stopAt,
  weightsOf,
} from './fixtures/small-runs.ts';
import { train } from './train.ts';

const config = {
  stemChannels: 8,
  channels: 16,
  headWidth: 32,
  sampledRegions: 16,
  sampledAnchors: 32,
  trainingProposals: 50,
  proposals: 20,
};
const create = (options) =>
  createDetector('faster-rcnn-resnet18-fpn', {
    classes: data.classes,
    size: 64,
    weights: 'none',
    config,
    ...options,
  });

describe('a finished run', () => {
  let model;
  let options;
  let result;
  beforeAll(async () => {
    model = await create();
    options = recipe();
    result = await train(model, data, options);
  });

  test('logs each epoch, and leaves the best weights in the model and in its checkpoint', async () => {
    const lines = await linesOf(options);
    expect(lines.map(({ epoch, step }) => [epoch, step])).toEqual([
      [1, 4],
      [2, 8],
      [3, 12],
    ]);
    expect(Object.keys(lines[0].losses)).toEqual(['objectness', 'proposalBox', 'class', 'box']);
    // Three images are too few to choose by.
    expect(result.best).toEqual(lines.at(-1));
    expect((await evaluate(model, data)).box).toEqual(result.best.box);
    expect(await weightsOf(await loadDetector(result.checkpoint))).toEqual(await weightsOf(model));
  });

  test('has a report on its best checkpoint', async () => {
    const page = await readFile(join(options.out, 'report.html'), 'utf8');
    expect(page).toMatch(/faster-rcnn-resnet18-fpn.*Average precision/s);
    expect(page).toContain(result.best.box.ap50.toFixed(3));
  });

  test('is never overwritten', async () => {
    await expect(train(await create(), data, options)).rejects.toThrow(/already holds a run.*`resume`/);
  });

  test('equals, bit for bit, one that was stopped, also in validations, and resumed with other threads', async () => {
    const broken = recipe();
    // Between validations, the step that is already queued is finished too.
    for (const [at, step, validations] of [
      [4, 4, 0],
      [5, 6, 1],
      [8, 8, 1],
    ]) {
      await expect(train(await create(), data, { ...broken, ...stopAt(at), resume: at > 4 })).rejects.toThrow(
        'stopped',
      );
      expect(await stateOf(broken)).toMatchObject({ step, validations: { length: validations } });
    }
    await train(await create({ seed: 5, threads: 3 }), data, { out: broken.out, resume: true });
    const last = async ({ out }) => weightsOf(await loadDetector(join(out, 'last.safetensors')));
    expect(await last(broken)).toEqual(await last(options));
    const timeless = async (run) => (await linesOf(run)).map(({ seconds: _, ...line }) => line);
    expect(await timeless(broken)).toEqual(await timeless(options));
  });

  test('resumes only on its own terms', async () => {
    const resume = { out: options.out, resume: true };
    await expect(train(await create(), data, { ...resume, batch: 3 })).rejects.toThrow(
      /has batch 2, and cannot resume with 3/,
    );
    await expect(train(await create({ size: 96 }), data, resume)).rejects.toThrow(/has the preprocessing/);
    await expect(train(await create(), data, recipe({ resume: true }))).rejects.toThrow(/no run to resume/);
  });

  test('is scored by class name, whatever the order or spelling', async () => {
    const scored = { threshold: 0 };
    const expected = (await evaluate(model, data, scored)).box;
    const reorder = (sample) => ({
      ...sample,
      objects: sample.objects.map((object) => ({ ...object, classId: 2 - object.classId })),
    });
    const reversed = {
      ...data,
      classes: data.classes.toReversed(),
      splits: { val: data.splits.val.map(reorder) },
    };
    expect((await evaluate(model, reversed, scored)).box.ar100).toBeCloseTo(expected.ar100, 12);
    const shouted = { ...data, classes: data.classes.map((name) => name.toUpperCase()) };
    await expect(evaluate(model, shouted)).rejects.toThrow(
      /no class for the data set's.*lacks the model's circle.*`rename`/,
    );
    const rename = Object.fromEntries(data.classes.map((name) => [name, name.toUpperCase()]));
    expect((await evaluate(model, shouted, { ...scored, rename })).box).toEqual(expected);
  });
});

test('a step whose loss is not finite changes nothing, and a row of them stops the run', async () => {
  const model = await create();
  await model.network.variables().get('head.classifier.bias').set(new Float32Array(4).fill(Number.NaN));
  const before = await weightsOf(model);
  const warnings = [];
  const onProgress = ({ type, message }) => type === 'warning' && warnings.push(message);
  await expect(train(model, data, recipe({ epochs: 1, batch: 1, onProgress }))).rejects.toThrow(/in a row/);
  expect(warnings[0]).toMatch(/Step 1 was not applied: the class loss is not finite on .*images/);
  expect(await weightsOf(model)).toEqual(before);
});

test('a long epoch is saved on the way, and resumes with its options in any order', async () => {
  const pass = manualClock();
  const onProgress = ({ type, step }) => {
    if (type !== 'step') return;
    // This is what a kill would leave.
    if (step === 3)
      cpSync(unbroken.out, options.out, { recursive: true, filter: (path) => !path.endsWith('.lock') });
    pass(700);
  };
  const options = recipe({ epochs: 1, augmentation: { scale: [1, 1], flip: 0 } });
  const unbroken = { ...options, out: recipe().out, onProgress };
  await train(await createTiny(), data, unbroken);
  expect((await stateOf(options)).step).toBe(2);
  const resume = async (augmentation) =>
    train(await createTiny(), data, { ...options, augmentation, resume: true });
  await expect(resume({ flip: 1 })).rejects.toThrow(/has augmentation/);
  expect((await resume(options.augmentation)).steps).toBe(4);
});

test("a folder takes one run at a time, and a killed run's lock is passed over", async () => {
  const [model, options] = [await createTiny(), recipe({ signal: AbortSignal.abort(new Error('began')) })];
  const lockFor = (pid) => writeFile(join(options.out, '.lock'), String(pid));
  await mkdir(options.out);
  await lockFor(process.ppid);
  await expect(train(model, data, options)).rejects.toThrow(`Process ${process.ppid} is training in`);
  await lockFor(spawnSync(process.execPath, ['--version']).pid);
  const outcomes = await Promise.allSettled([train(model, data, options), train(model, data, options)]);
  expect(outcomes.map(({ reason }) => reason.message)).toEqual([
    'began',
    expect.stringMatching(/is training in/),
  ]);
});

test("another machine's lock holds while its run keeps touching it", async () => {
  const [model, options] = [await createTiny(), recipe({ signal: AbortSignal.abort(new Error('began')) })];
  const lock = join(options.out, '.lock');
  await mkdir(options.out);
  await writeFile(lock, '12 elsewhere');
  await expect(train(model, data, options)).rejects.toThrow('Process 12 on elsewhere is training in');
  const past = new Date(Date.now() - 180_000);
  await utimes(lock, past, past);
  await expect(train(model, data, options)).rejects.toThrow('began');
});

test('a folder with only a best checkpoint is kept, and not offered for resuming', async () => {
  const [model, options] = [await createTiny(), recipe()];
  await model.save(join(options.out, 'best.safetensors'));
  await expect(train(model, data, options)).rejects.toThrow(/no last.safetensors to resume from/);
});

test('a truncated image is named before training starts', async () => {
  const copy = join(folder, 'damaged');
  await cp(join(folder, 'scenes'), copy, { recursive: true });
  const damaged = await loadDataset(copy);
  const { file } = damaged.splits.train[5];
  const bytes = await readFile(file);
  await writeFile(file, bytes.subarray(0, bytes.length * 0.7));
  const events = [];
  await expect(
    train(await createTiny(), damaged, recipe({ onProgress: (event) => events.push(event) })),
  ).rejects.toThrow(file);
  expect(events.filter(({ type }) => type !== 'task')).toEqual([]);
});

test('a validation image that is a copy of a training image draws a warning', async () => {
  const [original] = data.splits.train;
  const copy = { ...original, file: join(folder, 'copy.png') };
  await cp(original.file, copy.file);
  const warnings = [];
  const onProgress = ({ type, message }) => type === 'warning' && warnings.push(message);
  const leaky = { ...data, splits: { ...data.splits, val: [...data.splits.val, copy] } };
  await train(await createTiny(), leaky, recipe({ epochs: 1, onProgress }));
  expect(warnings).toEqual([
    `${copy.file}: this val image is identical to the train image ${original.file}, which makes the score too high.`,
  ]);
});

test('images of 1×1, 10,000×20 and 48 megapixels train and validate', async () => {
  const sampleOf = async ([width, height]) => {
    const file = join(folder, `${width}.jpg`);
    await sharp({ create: { width, height, channels: 3, background: '#789' } })
      .jpeg({ optimiseCoding: false })
      .toFile(file);
    const object = {
      classId: 0,
      box: { x1: 0, y1: 0, x2: width, y2: height },
      crowd: false,
      area: width * height,
    };
    return { id: width, file, width, height, objects: [object] };
  };
  const samples = await Promise.all(
    [
      [1, 1],
      [10_000, 20],
      [8000, 6000],
    ].map(sampleOf),
  );
  const events = [];
  const options = recipe({ epochs: 1, batch: 3, onProgress: (event) => events.push(event) });
  const { best } = await train(
    await create(),
    { ...data, splits: { train: samples, val: samples } },
    options,
  );
  const [step] = events.filter(({ type }) => type === 'step');
  expect([step.loss, ...Object.values(best.validationLosses)].every(Number.isFinite)).toBe(true);
  expect(best.images).toBe(3);
});

test('wrong options and classes are refused', async () => {
  const model = await createTiny();
  await expect(train(model, data, recipe({ minutes: 1 }))).rejects.toThrow(/either epochs or minutes/);
  const single = { ...data, splits: { train: data.splits.train.slice(0, 1) } };
  await expect(train(model, single, recipe())).rejects.toThrow(/no val images.*at least two/);
  const held = { ...data, splits: { test: data.splits.train } };
  await expect(train(model, held, recipe())).rejects.toThrow(/no train images\. All are in test\./);
  await expect(train(model, data, recipe({ batch: 0 }))).rejects.toThrow(/at least 1 for batch/);
  await expect(train(await createTiny({ classes: ['circle'] }), data, recipe())).rejects.toThrow(
    /no class for the data set's square, triangle/,
  );
});
