import { existsSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { beforeAll, expect, test } from 'vitest';
import { expectFailure, smallModel, workspace } from '../fixtures/det.ts';

const { det, path } = workspace();
const photo = fileURLToPath(
  new URL('../../../../packages/models/src/export/fixtures/coffee.jpg', import.meta.url),
);

beforeAll(async () => (await smallModel(['cup', 'spoon'])).save(path('model.safetensors')));

test('writes a file, checks it on a photo, and prints its metadata', async () => {
  const flags = '--model model.safetensors --out new/model.onnx --threshold 0.25 --json'.split(' ');
  const { code, stdout, stderr } = await det(['export', photo, ...flags]);
  expect(code).toBe(0);
  expect(stderr).toMatch(
    /^Wrote new\/model.onnx.*\nIn onnxruntime-node it gives (\d+) of det's best \1 detections on 1 photo.\n$/,
  );
  expect(JSON.parse(stdout)).toMatchObject({
    bytes: statSync(path('new/model.onnx')).size,
    classes: ['cup', 'spoon'],
    threshold: 0.25,
    check: { checked: true },
  });
});

test('says when the file was not checked', async () => {
  const { code, stdout, stderr } = await det(
    'export --model model.safetensors --out plain.onnx --image-size 64x48 --no-check',
  );
  expect({ code, stdout }).toEqual({ code: 0, stdout: '' });
  expect(stderr).toMatch(/^warning: The file was not checked/m);
  expect(existsSync(path('plain.onnx'))).toBe(true);
});

test('stores the weights in the type that is asked for', async () => {
  const flags = '--image-size 64x48 --no-check --weight-type int8 --json';
  const { stdout } = await det(`export --model model.safetensors --out small.onnx ${flags}`);
  expect(JSON.parse(stdout)).toMatchObject({ weightType: 'int8' });
});

test('never writes over a file that it reads, under any name', async () => {
  writeFileSync(path('names.onnx'), 'a\nb\n');
  symlinkSync(path(), path('link'));
  const before = readFileSync(path('model.safetensors'));
  expectFailure(
    await det('export --model model.safetensors --out link/model.safetensors'),
    /would replace model.safetensors/,
  );
  expectFailure(
    await det('export --model model.safetensors --names names.onnx --out names.onnx'),
    /would replace names.onnx/,
  );
  expect(readFileSync(path('model.safetensors')).equals(before)).toBe(true);
});

test('refuses a size that is no size', async () => {
  expectFailure(await det('export --model model.safetensors --out a.onnx --image-size 640'), /WIDTHxHEIGHT/);
});
