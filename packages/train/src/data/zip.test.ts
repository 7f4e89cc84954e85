import { existsSync, mkdirSync, readdirSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { zipSync } from 'fflate';
import { beforeEach, expect, test, vi } from 'vitest';
import { type Files, loadFiles, outline, photo, writeFolder } from './fixtures/scratch-dataset.ts';
import { loadDataset } from './load.ts';

const files = {
  'pets/classes.txt': 'cat\ndog',
  'pets/train/é 猫.jpg': photo,
  'pets/train/é 猫.txt': '0 0.5 0.5 0.1 0.2',
  'pets/val/b.jpg': photo,
  'pets/val/b.txt': '1 0.5 0.5 0.1 0.2',
};

const zipOf = (contents: Files): Buffer =>
  Buffer.from(
    zipSync(Object.fromEntries(Object.entries(contents).map(([name, data]) => [name, Buffer.from(data)])), {
      level: 0,
    }),
  );
const save = async (bytes: Uint8Array | string) => join(await writeFolder({ 'a.ZIP': bytes }), 'a.ZIP');

let cache: string;
beforeEach(async () => {
  vi.stubEnv('DET_CACHE', await writeFolder({}));
  cache = join(process.env.DET_CACHE, 'datasets');
  return () => vi.unstubAllEnvs();
});

test('a zip loads as its folder does, and nothing is written beside it', async () => {
  const zip = await save(zipOf({ ...files, '__MACOSX/pets/._b.jpg': 'x' }));
  expect(outline(await loadDataset(zip))).toEqual(outline(await loadFiles(files)));
  expect(readdirSync(dirname(zip))).toEqual(['a.ZIP']);
});

test('a zip that changes is read anew', async () => {
  const zip = await save(zipOf(files));
  await loadDataset(zip);
  writeFileSync(zip, zipOf({ ...files, 'pets/val/b.txt': '0 0.5 0.5 0.1 0.2' }));
  expect(outline(await loadDataset(zip)).val).toEqual(['b.jpg: cat 90 40 110 60']);
});

test('files that have gone from the cache come back, and only other old folders are removed', async () => {
  const zip = await save(zipOf(files));
  const before = await loadDataset(zip);
  rmSync(before.splits.val[0].labelFile);
  const [own] = readdirSync(cache);
  mkdirSync(join(cache, 'old'));
  for (const name of [own, 'old']) utimesSync(join(cache, name), 0, 0);
  expect(await loadDataset(zip)).toEqual(before);
  expect(readdirSync(cache)).toEqual([own]);
});

test('two loads at once both get the whole zip', async () => {
  const zip = await save(zipOf(files));
  const [first, second] = await Promise.all([loadDataset(zip), loadDataset(zip)]);
  expect(outline(first)).toEqual(outline(await loadFiles(files)));
  expect(second).toEqual(first);
});

function patched(change: (bytes: Buffer, directory: number) => unknown): Buffer {
  const bytes = zipOf(files);
  change(bytes, bytes.indexOf('PK\x01\x02'));
  return bytes;
}

test.each([
  ['a page of HTML', '<html>', /not a zip.*Download or export it again/],
  ['a cut download', zipOf(files).subarray(0, -30), /cut short/],
  ['no files', zipOf({}), /holds no files/],
  [
    'a changed byte',
    patched((bytes) => bytes.write('r', bytes.indexOf('cat\ndog'))),
    /classes.txt fails its checksum/,
  ],
  ['a password', patched((bytes, at) => bytes.set([1, 0, 8], at + 8)), /has a password/],
  [
    'a huge file',
    patched((bytes, at) => bytes.writeUInt8(8, at + 10) + bytes.writeUInt32LE(4e9, at + 24)),
    /over 100 times its size/,
  ],
  ['a path that leads out', zipOf({ ...files, '../../../x.txt': '' }), /outside its folder/],
])('refuses a zip with %s', async (_, bytes, cause) => {
  await expect(loadDataset(await save(bytes))).rejects.toThrow(cause);
  expect(
    existsSync(cache)
      ? readdirSync(cache, { recursive: true }).filter((name) => /\.(txt|jpg)$/.test(name))
      : [],
  ).toEqual([]);
  expect(existsSync(join(dirname(cache), 'x.txt'))).toBe(false);
});
