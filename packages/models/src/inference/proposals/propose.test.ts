import { createHash } from 'node:crypto';
import { copyFile, mkdtemp, readdir, readFile, rm, utimes, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import * as core from '@det/core';
import sharp from 'sharp';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { DiskCache } from './disk-cache.ts';
import { proposeRegions } from './propose.ts';

vi.mock('@det/core', async (original) => {
  const all = await original<typeof core>();
  return { ...all, selectiveSearch: vi.fn(all.selectiveSearch) };
});
const search = vi.mocked(core.selectiveSearch);

const raw = () => ({
  data: createHash('shake128', { outputLength: 48 * 64 * 3 }).digest(),
  width: 64,
  height: 48,
});
const expected = await core.selectiveSearch(raw());
let folder: string;
let photo: string;

beforeEach(async () => {
  folder = await mkdtemp(join(tmpdir(), 'det-proposals-'));
  photo = join(folder, 'photo.png');
  await sharp(raw().data, { raw: { width: 64, height: 48, channels: 3 } }).toFile(photo);
  vi.stubEnv('DET_CACHE', join(folder, 'cache')).stubEnv('DET_PROPOSAL_CACHE_MB', '');
  search.mockClear();
});

afterEach(async () => {
  vi.unstubAllEnvs();
  await rm(folder, { recursive: true });
});

async function entries(root = join(folder, 'cache')) {
  const found = await readdir(root, { recursive: true, withFileTypes: true });
  return found.filter((entry) => entry.isFile()).map(({ parentPath, name }) => join(parentPath, name));
}

test('an image is searched once, whatever its name and the count', async () => {
  await copyFile(photo, join(folder, 'copy.png'));
  expect(expected.length).toBeGreaterThan(80);
  expect(await proposeRegions(photo, { count: 3 })).toEqual(expected.subarray(0, 12));
  expect(await proposeRegions(join(folder, 'copy.png'))).toEqual(expected);
  expect(await proposeRegions(await readFile(photo), { count: 5 })).toEqual(expected.subarray(0, 20));
  expect(search).toHaveBeenCalledTimes(1);
});

test('other content, another shape and other settings have entries of their own', async () => {
  await proposeRegions(photo);
  await writeFile(photo, await sharp(photo).flop().toBuffer());
  expect(await proposeRegions(photo)).not.toEqual(expected);
  expect(await proposeRegions(raw())).toEqual(expected);
  expect(await proposeRegions({ ...raw(), width: 48, height: 64 })).not.toEqual(expected);
  expect(await proposeRegions(raw(), { pixels: 1000 })).not.toEqual(expected);
  expect(await entries()).toHaveLength(5);
});

test('a buffer may change right after the call', async () => {
  const [image, bytes] = [raw(), await readFile(photo)];
  const both = Promise.all([proposeRegions(image), proposeRegions(bytes)]);
  image.data.fill(0);
  bytes.fill(0);
  expect(await both).toEqual([expected, expected]);
});

test('corners past 16 bits survive', async () => {
  const strip = { data: new Uint8Array(70_000 * 3), width: 70_000, height: 1 };
  await proposeRegions(strip);
  expect([...(await proposeRegions(strip))]).toEqual([0, 0, 70_000, 1]);
});

test.each([0, 40, -8])('an entry cut at byte %i is replaced', async (end) => {
  await proposeRegions(photo);
  const [entry] = await entries();
  const whole = await readFile(entry);
  await writeFile(entry, whole.subarray(0, end));
  expect(await proposeRegions(photo)).toEqual(expected);
  expect(await readFile(entry)).toEqual(whole);
});

test('a cache that cannot be written draws one warning', async () => {
  const warn = vi.spyOn(process, 'emitWarning').mockImplementation(() => {});
  vi.stubEnv('DET_CACHE', photo);
  expect([await proposeRegions(photo), await proposeRegions(photo)]).toEqual([expected, expected]);
  expect(warn.mock.calls).toEqual([[expect.stringContaining('DET_CACHE')]]);
  warn.mockRestore();
});

test('the limit turns the cache off at 0, and must be a number', async () => {
  vi.stubEnv('DET_PROPOSAL_CACHE_MB', '0');
  expect(await proposeRegions(photo)).toEqual(expected);
  expect(await entries(folder)).toEqual([photo]);
  vi.stubEnv('DET_PROPOSAL_CACHE_MB', '2GB');
  await expect(proposeRegions(photo)).rejects.toThrow("DET_PROPOSAL_CACHE_MB is '2GB'");
});

test('an unreadable image is named', async () => {
  await expect(proposeRegions(join(folder, 'none.jpg'))).rejects.toThrow('none.jpg');
  await writeFile(photo, 'text');
  await expect(proposeRegions(photo)).rejects.toThrow('photo.png');
});

test('a full cache drops the entries that were used longest ago', async () => {
  const root = join(folder, 'cache');
  // These keys share one of the 256 folders, whose share is five blocks.
  const cache = new DiskCache(root, 256 * 5 * 4096);
  for (let entry = 0; entry < 9; entry++) {
    await cache.write(`00a${entry}`, Uint8Array.of(entry));
    await utimes(join(root, '00', `a${entry}`), entry, entry);
    expect(await cache.read('00a0')).toEqual(Uint8Array.of(0));
  }
  expect((await readdir(join(root, '00'))).sort()).toEqual(['a0', 'a6', 'a7', 'a8']);
});
