import { cpSync, existsSync, readFileSync, statSync } from 'node:fs';
import { resolveTarget } from '@det/core';
import { generateScenes } from '@det/train';
import { beforeAll, beforeEach, expect, test } from 'vitest';
import { expectFailure, jsonLines, smallModel, workspace } from '../fixtures/det.ts';

const { det, path } = workspace();
const command = 'quantize --model model.safetensors --max-loss 1';

beforeAll(async () => {
  await generateScenes(path('scenes'), { train: 7, val: 1, test: 0, size: 64 });
  cpSync(path('scenes/images'), path('photos'), { recursive: true });
  await Object.assign(await smallModel(['cup']), { threshold: 0.01 }).save(path('model.safetensors'));
});

beforeEach(({ skip }) =>
  skip(resolveTarget({ device: 'cpu' }).path === 'portable', 'the portable path has no 8-bit kernels'),
);

test('quantizes on photos without labels, replaces its own file, and the result detects', async () => {
  const { code, stdout, stderr } = await det(`${command} --data photos --out new/int8.safetensors`);
  expect(stderr).toMatch(/photos has no labels/);
  expect(code).toBe(0);
  expect(stdout).toMatch(
    /^Wrote new\/int8.safetensors, .* MB\..*\nAP against the float model's detections: 1.000 before/,
  );
  const again = await det(`${command} --data photos --out new/int8.safetensors --json`);
  expect(JSON.parse(again.stdout)).toMatchObject({
    bytes: statSync(path('new/int8.safetensors')).size,
    reference: 'detections',
  });
  const found = await det('detect photos --model new/int8.safetensors --json');
  expect(jsonLines(found.stdout)).toHaveLength(8);
});

test('never writes over a float checkpoint unasked, or over the model at all', async () => {
  cpSync(path('model.safetensors'), path('best.safetensors'));
  expectFailure(await det(`${command} --data photos --out best.safetensors`), /already exists.*--force/);
  expectFailure(await det(`${command} --data photos --out model.safetensors --force`), /would replace model/);
  expect(readFileSync(path('best.safetensors')).equals(readFileSync(path('model.safetensors')))).toBe(true);
});

test('writes nothing if the labels do not fit the model, or if a flag needs labels that are not there', async () => {
  expectFailure(await det(`${command} --data scenes --out a.safetensors`), /no class for the data set's/);
  expectFailure(
    await det(`${command} --data photos --split test --out a.safetensors`),
    /no labels were found/,
  );
  expectFailure(await det(`${command} --data photos --out a.onnx`), /must name a .safetensors file/);
  expect(existsSync(path('a.safetensors'))).toBe(false);
});
