import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { DetError, describeGpu, loadImage, resolveTarget, writeSafetensors } from '@det/core';
import { createDetector, loadDetector } from '@det/models';
import { afterAll, expect, test, vi } from 'vitest';
import { loadDataset } from './data/load.ts';

const folder = mkdtempSync(join(tmpdir(), 'det-errors-'));
afterAll(() => rmSync(folder, { recursive: true }));
vi.stubEnv('DET_CACHE', join(folder, 'cache'));
const [absent, junk, empty] = ['absent.safetensors', 'junk.safetensors', 'empty'].map((name) =>
  join(folder, name),
);
writeFileSync(junk, 'These are no weights.');
mkdirSync(empty);

test.each([
  ['a value out of range', 'bad-option', 'threads', () => resolveTarget({ threads: 0 })],
  ['an unknown option', 'bad-option', 'formt', () => loadDataset(empty, { formt: 'coco' })],
  ['a wrong item', 'bad-option', 'classes[0]', () => createDetector('fcos-resnet18-fpn', { classes: [1] })],
  ['an untrained model', 'bad-option', 'model', () => loadDetector('fcos-resnet18-fpn-lite')],
  ['a missing checkpoint', 'missing-file', undefined, () => loadDetector(absent)],
  ['a damaged checkpoint', 'bad-file', undefined, () => loadDetector(junk)],
  ['a folder to write to', 'cannot-write', undefined, () => writeSafetensors(empty, new Map())],
  ['a file that is no image', 'bad-image', undefined, () => loadImage(junk)],
  ['a missing data set', 'missing-file', undefined, () => loadDataset(absent)],
  ['a folder without labels', 'bad-dataset', undefined, () => loadDataset(empty)],
  ['a download while offline', 'download-failed', undefined, () => loadDetector('detr-resnet50')],
  ...(describeGpu().usable
    ? []
    : [['no GPU', 'unavailable', 'device', () => resolveTarget({ device: 'cuda' })]]),
])('%s has the code %s', async (_, code, option, call) => {
  const error = await Promise.resolve()
    .then(call)
    .catch((thrown) => thrown);
  expect(error).toBeInstanceOf(DetError);
  expect([error.code, error.option]).toEqual([code, option]);
});
