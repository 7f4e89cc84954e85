import { statSync } from 'node:fs';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { readSafetensors, readSafetensorsMetadata, resolveTarget, writeSafetensors } from '@det/core';
import { createDetector, loadDetector } from '@det/models';
import { afterAll, beforeAll, beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { loadDataset } from './data/load.ts';
import { createSmall, overfit } from './fixtures/contract.ts';
import { quantize } from './quantize.ts';
import { generateScenes } from './scenes/generate.ts';
import { train } from './training/train.ts';

const name = 'fcos-resnet18-fpn';
const member = { config: { stemChannels: 16, channels: 32, depth: 1, groups: 4 } };
const engine = { device: 'cpu', threads: 1 } as const;
const hasKernel = resolveTarget(engine).path !== 'portable';

let folder;
let data;
let files;
let result;
let quantized;
const path = (file) => join(folder, `${file}.safetensors`);
const open = (file, options = {}) => loadDetector(path(file), { ...engine, ...options });
const detect = (model) => model.detect(files, { threshold: 0.05 });
const eightPhotos = () => Array(4).fill(files).flat();
const versionOf = async (file) => JSON.parse((await readSafetensorsMetadata(file)).det).formatVersion;
const runsInBytes = async (model) =>
  (await model.profile(files[0])).some(({ kernel }) => kernel === 'quantizedConvolution');

beforeAll(async () => {
  folder = await mkdtemp(join(tmpdir(), 'det-quantize-'));
  if (!hasKernel) return;
  await generateScenes(join(folder, 'scenes'), { train: 2, val: 1, test: 0, size: 96, seed: 793 });
  data = await loadDataset(join(folder, 'scenes'));
  files = data.splits.train.map(({ file }) => file);
  const model = await createSmall(name, member);
  await overfit(model, data.splits.train, {});
  await model.save(path('float'));
  quantized = await open('float');
  // Its programs for float weights must not outlive them.
  await detect(quantized);
  result = await quantize(quantized, data, { split: 'train', maxLoss: 0.2 });
  await quantized.save(path('int8'));
});
beforeEach(({ skip }) => skip(!hasKernel, 'the portable path has no 8-bit kernels'));
afterAll(() => rm(folder, { recursive: true }));

test('the detector runs in 8 bits, and its checkpoint has under a third of the bytes', async () => {
  expect(result).toMatchObject({ reference: 'labels', after: { box: { ap50: 1 } } });
  expect(result.sensitiveLayers).toBeLessThan(result.layers / 2);
  expect(await runsInBytes(quantized)).toBe(true);
  expect(statSync(path('int8')).size / statSync(path('float')).size).toBeLessThan(1 / 3);
  expect([await versionOf(path('float')), await versionOf(path('int8'))]).toEqual([1, 2]);
});

test('the checkpoint gives the same bits on any threads, and is saved again unchanged', async () => {
  const loaded = await open('int8', { threads: 3 });
  expect(await detect(loaded)).toEqual(await detect(quantized));
  await loaded.save(path('again'));
  expect(await readSafetensors(path('again'))).toEqual(await readSafetensors(path('int8')));
});

test('in float32 it finds what the float model finds', async () => {
  const findWith = async (model) => (await model.detect(files[0], { threshold: 0.3 })).detections;
  const expected = await findWith(await open('float'));
  const found = await findWith(await open('int8', { precision: 'f32' }));
  expect(expected).toHaveLength(2);
  for (const { label, score, box } of expected) {
    expect(found).toContainEqual(
      expect.objectContaining({
        label,
        score: expect.closeTo(score, 1),
        box: Object.fromEntries(Object.entries(box).map(([edge, at]) => [edge, expect.closeTo(at, -0.3)])),
      }),
    );
  }
});

test('it fine-tunes into a float checkpoint, and gives a backbone', async () => {
  const [model, out] = [await open('int8'), join(folder, 'run')];
  await detect(model);
  await train(model, data, { out, epochs: 1, batch: 2 });
  expect(await versionOf(join(out, 'last.safetensors'))).toBe(1);
  expect(await runsInBytes(model)).toBe(false);

  const options = { classes: ['a'], size: 96, weights: path('int8'), config: { stemChannels: 16 } };
  const [other, source] = [await createDetector('retinanet-resnet18-fpn', options), await open('int8')];
  const [first] = source.network.backbone.variables().keys();
  const valuesIn = ({ network }) => network.backbone.variables().get(first).data();
  expect(await valuesIn(other)).toEqual(await valuesIn(source));
});

test("without labels, it compares with the float model's detections", async () => {
  const { reference, before, after } = await quantize(
    Object.assign(await open('float'), { threshold: 0.3 }),
    eightPhotos(),
    { maxLoss: 0.2 },
  );
  expect([reference, before.box.ap, after.box.ap50]).toEqual(['detections', 1, 1]);
});

test('past the limit it fails, and leaves the detector as it was', async () => {
  const model = Object.assign(await open('float'), { threshold: 0.3 });
  const before = await detect(model);
  // Grids that fit a blank photo cut off the others' values.
  const blank = { width: 96, height: 96, data: new Uint8Array(96 * 96 * 3).fill(120) };
  const splits = { train: [{ ...data.splits.train[0], image: blank }], val: data.splits.train };
  await expect(quantize(model, { ...data, splits })).rejects.toMatchObject({
    code: 'inaccurate',
    option: 'maxLoss',
  });
  expect(await detect(model)).toEqual(before);
  await model.save(path('unchanged'));
  expect(await versionOf(path('unchanged'))).toBe(1);
});

test('it refuses a quantized model, too few photos, and photos in which nothing is found', async () => {
  await expect(quantize(await open('int8'), data)).rejects.toThrow(/already quantized/);
  await expect(quantize(await open('float'), files)).rejects.toThrow(/at least 8 photos/);
  await expect(quantize(Object.assign(await open('float'), { threshold: 1 }), eightPhotos())).rejects.toThrow(
    /detects nothing/,
  );
});

test('without a train split, it scores on other photos than it calibrates on', async () => {
  const val = Array(5)
    .fill(data.splits.train)
    .flat()
    .map((sample, id) => ({ ...sample, id }));
  const totals = {};
  const onProgress = ({ task, total }) => Object.assign(totals, { [task]: total });
  await quantize(await open('float'), { ...data, splits: { val } }, { photos: 3, maxLoss: 1, onProgress });
  // Each photo has a pass for the ranges, and one for the sensitivities.
  expect(totals).toEqual({ calibrating: 2 * 3, scoring: 7 });
});

test('it refuses to run where it cannot check the result', async () => {
  vi.stubEnv('DET_CPU_PATH', 'portable');
  onTestFinished(() => void vi.unstubAllEnvs());
  await expect(quantize(await open('float'), data)).rejects.toMatchObject({ code: 'unavailable' });
});

test.each([
  [':scales', (tensor) => ({ ...tensor, shape: [1], data: tensor.data.slice(0, 1) })],
  [':grid', (tensor) => ({ ...tensor, data: tensor.data.with(0, 0) })],
  [':grid', (tensor) => ({ ...tensor, data: tensor.data.with(-1, 256) })],
])('a file with damaged %s is refused', async (ending, spoil) => {
  const { tensors, metadata } = await readSafetensors(path('int8'));
  const key = [...tensors.keys()].find((name) => name.endsWith(ending));
  await writeSafetensors(path('damaged'), tensors.set(key, spoil(tensors.get(key))), metadata);
  await expect(open('damaged')).rejects.toMatchObject({
    code: 'bad-file',
    message: expect.stringMatching(/damaged/),
  });
});
