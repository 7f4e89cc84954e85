import { cpSync, readdirSync, readFileSync } from 'node:fs';
import { readCheckpoint } from '@det/models';
import { generateScenes } from '@det/train';
import { beforeAll, expect, test } from 'vitest';
import { expectFailure, narrow, workspace } from '../fixtures/det.ts';

const { det, path, start } = workspace();
const out = 'my run';
const train = (flags) => ['train', '--data', 'scenes', '--out', out, ...flags.split(' ')];
const first = `--size 64 --weights none --config ${JSON.stringify(narrow)} --epochs 1 --batch 2 --seed 3 --optimiser sgd --learning-rate 1e-3 --weight-decay 0 --flip 0.25 --scale 0`;
const stateOf = async (folder) =>
  JSON.parse((await readCheckpoint(path(folder, 'last.safetensors'))).metadata.run);
let stopped: Awaited<ReturnType<typeof det>>;

beforeAll(async () => {
  await generateScenes(path('scenes'), { size: 64, train: 16, val: 2, test: 2 });
  const { child, ended } = start(train(first));
  child.stderr.on('data', (chunk) => /step 1 /.test(chunk) && child.kill('SIGINT'));
  stopped = await ended;
});

test('Ctrl-C saves the run, and the command that it prints finishes it', async () => {
  expect(stopped).toMatchObject({ code: 130, stdout: '' });
  expect(stopped.stderr).toMatch(/^faster-rcnn-resnet18-fpn at 64 px, 3 classes.*\n.*loss \d.* left\n/);
  expect(stopped.stderr).toContain("det train --data scenes --out 'my run' --resume\n");
  const { step, recipe } = await stateOf(out);
  expect(step).toBeLessThan(8);
  expect(recipe).toEqual({
    ...{ epochs: 1, batch: 2, seed: 3, optimiser: 'sgd', learningRate: 0.001, weightDecay: 0 },
    augmentation: { flip: 0.25, scale: [1, 1] },
  });

  const { code, stdout, stderr } = await det(train('--resume'));
  expect(code).toBe(0);
  const validation = JSON.parse(readFileSync(path(out, 'metrics.jsonl'), 'utf8'));
  expect(validation.step).toBe(8);
  expect(stderr).toMatch(/^epoch 1\.0 {2}loss \S+ {2}AP \S+ {2}AP50 \S+ .* best$/m);
  expect(stdout).toContain(`AP ${validation.box.ap.toFixed(3)}  AP50 ${validation.box.ap50.toFixed(3)}`);
  expect(stdout).toContain("det eval --model 'my run/best.safetensors' --data scenes --split test\n");
});

test('the first command resumes too', async () => {
  expect(await det(train(`${first} --resume`))).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('8 steps'),
  });
});

test('a checkpoint starts a new run', async () => {
  const from = `${out}/last.safetensors`;
  const flags = '--data scenes --out next --epochs 1 --batch 16 --optimiser sgd --learning-rate 1e-30';
  expect((await det(['train', '--model', from, ...flags.split(' ')])).code).toBe(0);
  const [before, after] = await Promise.all(
    [from, 'next/best.safetensors'].map((file) => readCheckpoint(path(file))),
  );
  expect(after.description).toEqual(before.description);
  expect(after.tensors.get('backbone.stem.weight')).toEqual(before.tensors.get('backbone.stem.weight'));
});

test('a classifier trains on class folders, goes on at another size, and lends a detector its backbone', async () => {
  for (const [index, name] of readdirSync(path('scenes/images/train')).entries()) {
    cpSync(path('scenes/images/train', name), path('classes', index % 2 ? 'odd' : 'even', name));
  }
  const folders = 'train --data classes --format folders --epochs 1';
  const slim = '--config {"stemChannels":4}';
  expect(
    (await det(`${folders} --model classifier-resnet18 --weights none ${slim} --size 32 --out small`)).code,
  ).toBe(0);
  expect((await det(`${folders} --model small/best.safetensors --size 64 --out large`)).code).toBe(0);
  const config = JSON.stringify({ ...narrow, stemChannels: 4 });
  await det(
    `train --data scenes --epochs 1 --size 64 --weights large/best.safetensors --config ${config} --out boxed`,
  );
  const [classifier, detector] = await Promise.all(
    ['large', 'boxed'].map((run) => readCheckpoint(path(run, 'best.safetensors'))),
  );
  expect(classifier.description).toMatchObject({ classes: ['even', 'odd'], preprocessing: { size: 64 } });
  expect(detector.tensors.get('backbone.stem.weight')).toEqual(
    classifier.tensors.get('backbone.stem.weight'),
  );
  expectFailure(await det(`${folders} --weights none --size 64 --out wrong`), /trains only on boxes/);
});

test.each([
  ['--weights none', /already holds a run/],
  ['--resume --model retinanet-resnet18-fpn', /trains faster-rcnn-resnet18-fpn, not retinanet/],
  ['--resume --config {"channels":8}', /has channels 16/],
  ['--format folders --images scenes', /Leave out --images/],
  ['--resume --out elsewhere', /no run to resume/],
])('refuses %s', async (flags, cause) => {
  expectFailure(await det(train(flags)), cause);
});
