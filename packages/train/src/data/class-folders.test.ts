import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import sharp from 'sharp';
import { expect, onTestFinished, test } from 'vitest';
import { loadClassFolders } from './class-folders.ts';

async function load(...files) {
  const root = await mkdtemp(join(tmpdir(), 'det-classes-'));
  onTestFinished(() => rm(root, { recursive: true }));
  const image = await sharp({ create: { width: 6, height: 4, channels: 3, background: 'red' } })
    .png()
    .toBuffer();
  for (const file of files) {
    await mkdir(dirname(join(root, file)), { recursive: true });
    await writeFile(join(root, file), image);
  }
  return loadClassFolders(root);
}

test('split folders hold class folders, and a class may be named like a split', async () => {
  const { classes, splits } = await load('train/train/a.png', 'train/bus/deep/b.png', 'valid/bus/c.png');
  expect(classes).toEqual(['bus', 'train']);
  expect(splits.train.map(({ id, imageClass }) => [id, imageClass])).toEqual([
    ['b', 0],
    ['a', 1],
  ]);
  expect(splits.val).toMatchObject([
    { imageClass: 0, objects: [{ classId: 0, box: { x1: 0, y1: 0, x2: 6, y2: 4 } }] },
  ]);
});

test('without split folders, validation images are drawn, and loose images are reported', async () => {
  const { classes, splits, problems } = await load(
    'train/a.png',
    'bus/b.png',
    'bus/c.png',
    'loose.png',
    'bus/._b.png',
  );
  expect(classes).toEqual(['bus', 'train']);
  expect([splits.train.length, splits.val.length]).toEqual([2, 1]);
  expect(problems[0].message).toMatch(/in no class folder/);
});

test('unlabelled test images beside split folders make no class', async () => {
  const { classes, problems } = await load('train/cat/a.png', 'val/cat/b.png', 'test/c.png');
  expect(classes).toEqual(['cat']);
  expect(problems).toMatchObject([{ message: '1 image in no class folder left out (c.png)' }]);
});

test('a folder without class folders is refused', async () => {
  await expect(load('a.png')).rejects.toThrow(/no class folders/);
});
