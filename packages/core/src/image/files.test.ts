import { mkdir, mkdtemp, rm, symlink, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { isImageName, listImages } from './files.ts';

test('recognises image names', () => {
  expect(['a.JPG', 'b/c.png', 'IMG_1.HEIC', 'x.tif', 'x.mpo', 'x.ppm', 'x.jp2'].every(isImageName)).toBe(
    true,
  );
  expect(['._a.jpg', 'b/._a.jpg', 'a.jpg.txt', 'Thumbs.db', 'jpg'].some(isImageName)).toBe(false);
});

test('lists images in order, through links and without junk', async () => {
  const folder = await mkdtemp(join(tmpdir(), 'det-files-'));
  onTestFinished(() => rm(folder, { recursive: true }));
  const images = ['B.PNG', 'a.jpg', 'sub.jpg/é 猫.heic'];
  for (const name of [
    ...images,
    '.DS_Store',
    '._a.jpg',
    '.cache/a.jpg',
    '__MACOSX/a.jpg',
    'node_modules/a.jpg',
    'a.txt',
  ]) {
    await mkdir(dirname(join(folder, name)), { recursive: true });
    await writeFile(join(folder, name), '');
  }
  await symlink(folder, join(folder, 'loop'));
  await symlink(join(folder, 'sub.jpg'), join(folder, 'x'));
  await symlink(join(folder, 'gone'), join(folder, 'y.jpg'));
  expect(await listImages(folder)).toEqual(
    [...images, 'x/é 猫.heic', 'y.jpg'].map((name) => join(folder, name)),
  );
  await expect(listImages(join(folder, 'none'))).rejects.toThrow('none: it does not exist');
});
