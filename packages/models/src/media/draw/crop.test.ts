import { mkdtemp, readdir, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, relative } from 'node:path';
import { loadImage } from '@det/core';
import fc from 'fast-check';
import sharp from 'sharp';
import { expect, onTestFinished, test } from 'vitest';
import { cropDetections, saveCrops, toFileName } from './crop.ts';

const raw = { width: 40, height: 60, channels: 3 } as const;
const data = Uint8Array.from({ length: 40 * 60 * 3 }, (_, at) => (at * at) % 251);
const turned = await sharp(data, { raw }).withMetadata({ orientation: 6 }).png().toBuffer();
const cat = { label: 'cat', box: { x1: 10.5, y1: 4, x2: 29.5, y2: 24 } };
const cut = async (left, top, width, height) => ({
  width,
  height,
  data: new Uint8Array(
    await sharp(turned).autoOrient().extract({ left, top, width, height }).raw().toBuffer(),
  ),
});

test('a crop is the pixels that a box touches in the upright image, padded as far as the edge', async () => {
  expect(await cropDetections(turned, [cat])).toEqual([await cut(10, 4, 20, 20)]);
  expect(await cropDetections(new Blob([turned]), [cat], { padding: 0.5 })).toEqual([
    await cut(1, 0, 38, 34),
  ]);
  const outside = { ...cat, box: { x1: 70, y1: 0, x2: 90, y2: 9 } };
  await expect(cropDetections(turned, [outside])).rejects.toThrow('no pixel of the 60×40 image');
});

test("crops lie in their classes' folders, whatever those are called", async () => {
  const root = await mkdtemp(join(tmpdir(), 'det-crops-'));
  onTestFinished(() => rm(root, { recursive: true }));
  const labels = ['../x', '..', '=1+1', '<script>', 'NUL', '', 'hot dog', '猫'];
  const found = [...labels.map((label) => ({ ...cat, label })), { ...cat, trackId: 42 }];
  const files = await saveCrops(turned, found, join(root, 'crops'), { name: 'a/b', format: 'png' });
  const folders = ['%2E.%2Fx', '%2E%2E', '=1+1', '%3Cscript%3E', '%4EUL', '%', 'hot dog', '猫', 'cat'];
  expect(files.map((file) => relative(root, file))).toEqual(
    folders.map((folder, at) => join('crops', folder, `a%2Fb_${at < 8 ? at + 1 : 42}.png`)),
  );
  expect(await readdir(root)).toEqual(['crops']);
  expect([...(await loadImage(files[0])).pixels.data]).toEqual([...(await cut(10, 4, 20, 20)).data]);
});

test('any text becomes one short, visible name, from which it can be read back unless it was long', () => {
  const unit = fc.oneof(
    fc.constantFrom(...'./\\%: -\0'),
    fc.string({ unit: 'binary', minLength: 1, maxLength: 1 }),
  );
  const property = fc.property(fc.string({ unit, minLength: 1, maxLength: 200, size: 'max' }), (text) => {
    const name = toFileName(text);
    expect(name).not.toMatch(/^\.|[/\\:\0]|[. ]$/);
    expect(Buffer.byteLength(name)).toBeLessThanOrEqual(200);
    if (!/~[\da-f]{16}$/.test(name)) expect(decodeURIComponent(name)).toBe(text);
  });
  fc.assert(property, { seed: 1 });
});
