import { sealed } from '@det/core/internal';
import { expect, test } from 'vitest';
import { loadClassFolders } from './class-folders.ts';
import { photo, writeFolder } from './fixtures/scratch-dataset.ts';

const load = async (...files) =>
  loadClassFolders(await writeFolder(Object.fromEntries(files.map((file) => [file, photo]))));

test('split folders hold class folders, and a class may be named like a split', async () => {
  const { classes, splits } = await load('train/train/a.jpg', 'train/bus/deep/b.jpg', 'valid/bus/c.jpg');
  expect(classes).toEqual(['bus', 'train']);
  expect(splits.train.map(({ id, imageClass }) => [id, imageClass])).toEqual([
    ['b', 0],
    ['a', 1],
  ]);
  expect(splits.val).toMatchObject([
    { imageClass: 0, objects: [{ classId: 0, box: { x1: 0, y1: 0, x2: 200, y2: 100 } }] },
  ]);
});

test('without split folders, validation images are drawn, and loose images are reported', async () => {
  const { classes, splits, problems } = await load(
    'train/a.jpg',
    'bus/b.jpg',
    'bus/c.jpg',
    'loose.jpg',
    'bus/._b.jpg',
  );
  expect(classes).toEqual(['bus', 'train']);
  expect([splits.train.length, splits.val.length]).toEqual([2, 1]);
  expect(problems[0].message).toMatch(/in no class folder/);
});

test('unlabelled test images beside split folders make no class', async () => {
  const { classes, problems } = await load('train/cat/a.jpg', 'val/cat/b.jpg', 'test/c.jpg');
  expect(classes).toEqual(['cat']);
  expect(problems).toMatchObject([{ message: '1 image in no class folder left out (c.jpg)' }]);
});

test('a folder without class folders is refused', async () => {
  await expect(load('a.jpg')).rejects.toThrow(/no class folders/);
});

test('a class called train may have subfolders, and a lone train split may have loose images beside it', async () => {
  expect((await load('train/a.jpg', 'train/steam/b.jpg', 'bus/c.jpg')).classes).toEqual(['bus', 'train']);
  expect((await load('train/cat/a.jpg', 'train/dog/b.jpg', 'new/c.jpg')).classes).toEqual(['cat', 'dog']);
});

test("det's own drawings are left out, and make no class", async () => {
  const drawn = sealed(photo, 'a.jpg');
  const files = { 'cat/a.jpg': photo, 'cat/b.jpg': drawn, 'out/a.jpg': drawn };
  const { classes, splits, problems } = await loadClassFolders(await writeFolder(files));
  expect([classes, splits.train.length]).toEqual([['cat'], 1]);
  expect(problems[0].message).toBe('1 image that det drew left out (b.jpg)');
});
