import { copyFileSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { readSafetensors } from '@det/core';
import { expect, test } from 'vitest';
import { unpackReleasedRun } from '../fixtures/released-run.ts';
import { createTiny } from '../training/fixtures/small-runs.ts';
import { describeCheckpoint } from './describe.ts';

test("release 0.1's checkpoints are described, with their run", async () => {
  const folder = await unpackReleasedRun();
  const [best, last, moved] = ['best', 'last', 'moved'].map((name) => join(folder, `${name}.safetensors`));
  const { tensors } = await readSafetensors(best);
  const facts = {
    ...{
      model: 'fcos-resnet18-fpn',
      classes: ['circle', 'square', 'triangle'],
      outputs: ['box'],
      isQuantized: false,
    },
    parameters: [...tensors.values()].reduce((sum, { data }) => sum + data.length, 0),
    training: { step: 7, steps: 12, isFinished: false, images: 10, best: { step: 4 } },
  };
  expect(await describeCheckpoint(best)).toMatchObject({
    ...facts,
    bytes: statSync(best).size,
    isResumable: false,
  });
  expect(await describeCheckpoint(last)).toMatchObject({ ...facts, isResumable: true });
  copyFileSync(best, moved);
  expect((await describeCheckpoint(moved)).training).toBeUndefined();
});

test("a composed detector is described without its code, and not by another model's run", async () => {
  const file = join(await unpackReleasedRun(), 'best.safetensors');
  await (await createTiny()).save(file);
  expect(await describeCheckpoint(file)).toMatchObject({
    model: 'custom',
    preprocessing: { size: 32 },
    training: undefined,
  });
});

test('a file that is no whole model is refused', async () => {
  const folder = await unpackReleasedRun();
  truncateSync(join(folder, 'best.safetensors'), 30_000);
  writeFileSync(join(folder, 'empty'), '');
  for (const [name, message] of [
    ['', /is a folder/],
    ['gone', /does not exist/],
    ['empty', /Cannot read weights/],
    ['best.safetensors', /Cannot read weights.*best.safetensors/],
    ['report.html', /an HTML page/],
  ])
    await expect(describeCheckpoint(join(folder, name))).rejects.toThrow(message);
});
