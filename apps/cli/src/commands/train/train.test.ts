import { spawnSync } from 'node:child_process';
import { cpSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { readCheckpoint } from '@det/models/internal';
import { generateScenes } from '@det/train';
import { beforeAll, expect, test } from 'vitest';
import { expectFailure, narrow, runState, workspace } from '../../fixtures/det.ts';

const { det, path, start } = workspace();
const out = 'my run';
const train = (flags) => [
  ...['train', '--data', 'scenes', ...flags.split(' ')],
  ...(flags.includes('--out') ? [] : ['--out', out]),
];
const first = `--model faster-rcnn-resnet18-fpn --size 64 --weights none --config ${JSON.stringify(narrow)} --epochs 1 --batch 2 --seed 3 --optimiser sgd --learning-rate 1e-3 --weight-decay 0 --flip 0.25 --scale 0 --schedule step --ema 0.5 --clip 10 --patience 4`;
let stopped: Awaited<ReturnType<typeof det>>;

beforeAll(async () => {
  await generateScenes(path('scenes'), { size: 64, train: 16, val: 2, test: 2 });
  const { child, ended } = start(train(first));
  child.stderr.on('data', (chunk) => /step 1 /.test(chunk) && child.kill('SIGINT'));
  stopped = await ended;
});

test('Ctrl-C saves the run, and the command that it prints finishes it', async () => {
  expect(stopped).toMatchObject({ code: 130, stdout: '' });
  expect(stopped.stderr).toMatch(
    /^faster-rcnn-resnet18-fpn at 64 px, 3 classes.*\nDevice: .*\n8 steps of 2 images.*\n.*loss \d.* left\n/,
  );
  expect(stopped.stderr).toContain("det train --data scenes --out 'my run' --resume\n");
  const { step, recipe } = await runState(path(out));
  expect(step).toBeLessThan(8);
  expect(recipe).toEqual({
    ...{ epochs: 1, batch: 2, seed: 3, optimiser: 'sgd', learningRate: 0.001, weightDecay: 0 },
    ...{ accumulate: 1, schedule: 'step', ema: 0.5, clip: 10, patience: 4 },
    augmentation: { flip: 0.25, scale: [1, 1] },
  });

  const { code, stdout, stderr } = await det(train('--resume'));
  expect(code).toBe(0);
  const validation = JSON.parse(readFileSync(path(out, 'metrics.jsonl'), 'utf8'));
  expect(validation.step).toBe(8);
  expect(stderr).toMatch(
    /^epoch 1\.0 {2}loss \S+ {2}val loss \S+ {2}AP \S+ \(too few photos to tell\) {2}AP50 \S+ .* best$/m,
  );
  expect(stdout).toContain(
    `AP ${validation.box.ap.toFixed(3)} (too few photos to tell)  AP50 ${validation.box.ap50.toFixed(3)}`,
  );
  expect(stdout).toContain("det eval --model 'my run/best.safetensors' --data scenes --split test\n");
});

test.skipIf(process.platform === 'win32')(
  'a terminal that closes ends the run with its steps saved',
  async () => {
    const { child, ended } = start(train(`${first} --out hung-up`.replace('--epochs 1', '--epochs 50')));
    child.stderr.on('data', (chunk) => {
      if (!/step 1 /.test(chunk)) return;
      child.stderr.destroy();
      child.kill('SIGHUP');
    });
    expect((await ended).code).toBe(129);
    expect((await runState(path('hung-up'))).step).toBeGreaterThan(0);
  },
);

test('the first command resumes too', async () => {
  expect(await det(train(`${first} --resume`))).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('8 steps'),
    stderr: expect.stringContaining('has no steps left'),
  });
});

test('a checkpoint starts a new run on other classes', async () => {
  cpSync(path('scenes'), path('renamed'), { recursive: true });
  const config = 'train: images/train\nval: images/val\nnames: [triangle, circle, star, moon]\n';
  writeFileSync(path('renamed/data.yaml'), config);
  const from = `${out}/last.safetensors`;
  const flags = '--data renamed --out next --epochs 1 --batch 16 --optimiser sgd --learning-rate 1e-30';
  const { code, stderr } = await det(['train', '--model', from, ...flags.split(' ')]);
  expect(code).toBe(0);
  expect(stderr).toContain('Classes kept: triangle, circle; new: star, moon; dropped: square\n');
  expect(stderr).toMatch(/--keep-classes.*\nfaster-rcnn.*\nstart {2}val loss/s);
  const [before, after] = await Promise.all(
    [from, 'next/best.safetensors'].map((file) => readCheckpoint(path(file))),
  );
  expect(after.description.config).toEqual(before.description.config);
  const [old, carried] = [before, after].map(({ tensors }) => [...tensors.get('head.classifier.bias').data]);
  expect(carried.slice(0, 3)).toEqual([old[0], old[3], old[1]]);
  expect(after.tensors.get('backbone.stem.weight')).toEqual(before.tensors.get('backbone.stem.weight'));
});

test('a run keeps a class that its labels lack, trains on all images, and prints its events as JSON', async () => {
  const flags = '--data renamed --out kept --epochs 1 --batch 10 --train-on-all --json --keep-classes square';
  const { code, stdout } = await det(['train', '--model', `${out}/last.safetensors`, ...flags.split(' ')]);
  expect(code).toBe(0);
  const events = stdout
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  expect(events[0]).toMatchObject({ type: 'task', task: 'labelling', total: 20 });
  expect(events.filter(({ type }) => type === 'step')).toHaveLength(2);
  expect(events.at(-1)).toMatchObject({ type: 'end', steps: 2, best: { images: 0 } });
  const { description } = await readCheckpoint(path(events.at(-1).checkpoint));
  expect(description.classes).toEqual(['triangle', 'circle', 'star', 'moon', 'square']);
});

test('lr-find plots the loss against the rate', async () => {
  const args = ['lr-find', '--data', 'scenes', '--model', `${out}/best.safetensors`];
  const { code, stdout } = await det([
    ...args,
    ...'--batch 1 --steps 20 --to 0.01 --no-augment --json'.split(' '),
  ]);
  expect(code).toBe(0);
  expect(JSON.parse(stdout).points.at(-1).rate).toBeCloseTo(0.01, 9);
  expect(readFileSync(path('lr-find.svg'), 'utf8')).toMatch(
    /^<svg.*learning rate.*<\/svg>\n<!-- det .*-->\n$/s,
  );
  expectFailure(await det([...args, '--out', 'plot.png']), /must end in \.svg/);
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
  await det(`train --data scenes --epochs 1 --size 64 --weights large/best.safetensors ${slim} --out boxed`);
  const [classifier, detector] = await Promise.all(
    ['large', 'boxed'].map((run) => readCheckpoint(path(run, 'best.safetensors'))),
  );
  expect(classifier.description).toMatchObject({ classes: ['even', 'odd'], preprocessing: { size: 64 } });
  expect(detector.description.model).toBe('gfl-resnet18-lite');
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

test('a run that is killed in a save, in a step and as it starts ends as an unbroken one does', () => {
  const script = fileURLToPath(new URL('../../../../../tools/checks/resume.mjs', import.meta.url));
  const { status, stdout } = spawnSync(process.execPath, [script, '3'], { encoding: 'utf8' });
  expect({ status, stdout }).toEqual({
    status: 0,
    stdout: expect.stringMatching(/ok +identical tensors in last/),
  });
});
