import { mkdtempSync, readdirSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { beforeEach, expect, test, vi } from 'vitest';
import { checkUnlessPassed } from './verdicts.ts';

const card = { name: 'A card', identity: '1, CUDA 13000' };
let folder: string;
let plugin: string;

beforeEach(() => {
  folder = mkdtempSync(join(tmpdir(), 'det-verdicts-'));
  plugin = join(folder, 'plugin.so');
  writeFileSync(plugin, 'one build');
  vi.stubEnv('DET_CACHE', folder).stubEnv('DET_CUDA_PATH', '');
  return () => {
    vi.unstubAllEnvs();
    rmSync(folder, { recursive: true });
  };
});

/** Whether each of two starts runs the check. */
const checksTwice = (which = card) =>
  [0, 1].map(() => {
    const check = vi.fn();
    checkUnlessPassed(which, plugin, check);
    return check.mock.calls.length === 1;
  });

test('a pass holds for one card, driver, build and set of kernels', () => {
  expect(checksTwice()).toEqual([true, false]);
  expect(checksTwice({ ...card, identity: '2, CUDA 13000' })).toEqual([true, false]);
  writeFileSync(plugin, 'another build');
  expect(checksTwice()).toEqual([true, false]);
  vi.stubEnv('DET_CUDA_PATH', 'other');
  expect(checksTwice()).toEqual([true, false]);
});

test('a failure is not remembered', () => {
  expect(() => checkUnlessPassed(card, plugin, () => expect.fail('wrong'))).toThrow('wrong');
  expect(checksTwice()).toEqual([true, false]);
});

test('a damaged verdict costs one check', () => {
  checksTwice();
  const [file] = readdirSync(join(folder, 'gpu-checks'));
  truncateSync(join(folder, 'gpu-checks', file), 10);
  expect(checksTwice()).toEqual([true, false]);
});

test('a cache that cannot be written, or a plug-in that is no path, costs the check each time', () => {
  vi.stubEnv('DET_CACHE', plugin);
  expect(checksTwice()).toEqual([true, true]);
  vi.stubEnv('DET_CACHE', folder);
  plugin = 'found-by-the-loader.so';
  expect(checksTwice()).toEqual([true, true]);
});
