import { existsSync } from 'node:fs';
import { mkdtemp, readdir, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type Detector, loadDetector } from '@det/models';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import type { Dataset } from './data/dataset.ts';
import { loadDataset } from './data/load.ts';
import { createSmall } from './fixtures/contract.ts';
import type { TrainEvent } from './history/events.ts';
import { generateScenes } from './scenes/generate.ts';
import { train } from './training/train.ts';

const member = {
  config: {
    proposals: 100,
    trainingProposals: 100,
    sampledRegions: 32,
    headWidth: 32,
    svmCost: 0.1,
    ridgePenalty: 10,
  },
};
const recipe = {
  epochs: 20,
  batch: 6,
  validateEvery: 20,
  learningRate: 4e-3,
  augmentation: { scale: [1, 1] as [number, number] },
};
const create = () => createSmall('spp-net-resnet18', member);

let folder: string;
let data: Dataset;
let whole: Detector;
const validations: Extract<TrainEvent, { type: 'validation' }>[] = [];

const valuesOf = async ({ network }: Detector, name: string) =>
  network.variables().get(`head.${name}`)?.data();

beforeAll(async () => {
  folder = await mkdtemp(join(tmpdir(), 'det-stages-'));
  await generateScenes(join(folder, 'data'), { train: 6, val: 1, test: 0, size: 96, seed: 1 });
  const scenes = await loadDataset(join(folder, 'data'));
  // So few images teach nothing that would carry over to others.
  data = { ...scenes, splits: { train: scenes.splits.train, val: scenes.splits.train } };
  whole = await create();
  const onProgress = (event: TrainEvent) => event.type === 'validation' && validations.push(event);
  await train(whole, data, { ...recipe, out: join(folder, 'whole'), onProgress });
});
afterAll(() => rm(folder, { recursive: true }));

test('the SVMs find the objects, and the regressor tightens their boxes', () => {
  expect(validations.map(({ stage }) => stage)).toEqual([undefined, 'svm', 'regression']);
  const [, svm, regression] = validations.map(({ box }) => box);
  expect(svm.ap50).toBeGreaterThan(0.7);
  expect(regression.ap).toBeGreaterThan(svm.ap as number);
});

test('one checkpoint holds all three stages, and the cache is gone', async () => {
  const loaded = await loadDetector(join(folder, 'whole', 'best.safetensors'), whole.engine);
  const { file } = data.splits.train[0];
  const found = await loaded.detect(file, { threshold: 0.1 });
  expect(found.detections).not.toEqual([]);
  expect(found).toEqual(await whole.detect(file, { threshold: 0.1 }));
  const files = await readdir(join(folder, 'whole'), { recursive: true });
  expect(files.filter((name) => /\.(svm|ridge)$/.test(name))).toEqual([]);
});

test('a run that is stopped in each stage goes on from there, and ends as an unbroken one does', async () => {
  const out = join(folder, 'broken');
  async function runUntil(activity?: string) {
    const [model, stop, stages] = [await create(), new AbortController(), new Set<string>()];
    const proposed = vi.spyOn(model, 'propose');
    const onProgress = (event: TrainEvent) => {
      if (event.type === 'step') stages.add('descent');
      if (event.type === 'stage') stages.add(event.stage);
      if (event.type === 'stage' && event.activity === activity) stop.abort(new Error('stopped'));
    };
    const run = train(model, data, {
      ...recipe,
      out,
      resume: existsSync(out),
      signal: stop.signal,
      onProgress,
    });
    await (activity ? expect(run).rejects.toThrow('stopped') : run);
    return { model, stages: [...stages], computed: proposed.mock.calls.length };
  }
  const first = await runUntil('caching features');
  const second = await runUntil('fitting box regressors');
  const third = await runUntil();
  expect([first, second, third].map(({ stages }) => stages)).toEqual([
    ['descent', 'svm'],
    ['svm', 'regression'],
    ['regression'],
  ]);
  expect(first.computed).toBeLessThan(6);
  expect([first.computed + second.computed, third.computed]).toEqual([6, 0]);
  for (const name of ['svms.weight', 'regressor.weight']) {
    expect(await valuesOf(third.model, name)).toEqual(await valuesOf(whole, name));
  }
});

test('training a fitted model further goes back to the softmax until the stages have run again', async () => {
  const model = await loadDetector(join(folder, 'whole', 'best.safetensors'), whole.engine);
  const flags: Promise<unknown>[] = [];
  const onProgress = (event: TrainEvent) => {
    if (event.type !== 'validation') return;
    flags.push(
      Promise.all(['svms', 'regressor'].map(async (name) => (await valuesOf(model, `${name}.fitted`))?.[0])),
    );
  };
  await train(model, data, { ...recipe, epochs: 1, out: join(folder, 'further'), onProgress });
  expect(await Promise.all(flags)).toEqual([
    [1, 1],
    [0, 0],
    [1, 0],
    [1, 1],
  ]);
});

test("R-CNN's stages take images without objects, proposals or a file, and classes without examples", async () => {
  const [first, second] = data.splits.train;
  const [object] = first.objects;
  const samples = [
    { ...first, objects: [object], file: 'in memory', image: await readFile(first.file) },
    { ...second, objects: [] },
    { ...second, objects: [], proposals: new Float32Array() },
    { ...second, objects: [{ ...object, crowd: true }] },
  ];
  const config = { cropSize: 32, headWidth: 16, proposals: 20, sampledRegions: 8 };
  const model = await createSmall('rcnn-resnet18', { config });
  await train(
    model,
    { ...data, splits: { train: samples, val: [first] } },
    { epochs: 1, out: join(folder, 'odd') },
  );
  expect(await valuesOf(model, 'regressor.fitted')).toEqual(Float32Array.of(1));
  for (const name of ['svms.weight', 'svms.bias', 'regressor.weight', 'regressor.bias']) {
    expect((await valuesOf(model, name))?.every(Number.isFinite), name).toBe(true);
  }
  const { detections } = await model.detect(first.file, { threshold: 0, proposals: [object.box] });
  expect(detections[0].classId).toBe(object.classId);
});
