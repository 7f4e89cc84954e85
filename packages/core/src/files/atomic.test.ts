import { execFileSync } from 'node:child_process';
import { mkdtempSync } from 'node:fs';
import { readdir, readFile, rm, stat, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { replaceAtomically, writeFileAtomically } from './atomic.ts';

const folder = mkdtempSync(join(tmpdir(), 'det-atomic-'));
afterAll(() => rm(folder, { recursive: true }));

test('the old file stays whole during a write and after a failed one', async () => {
  const path = join(folder, 'new', 'file');
  await writeFileAtomically(path, [Buffer.from('o'), Buffer.from('ld')]);
  async function* failing() {
    yield Buffer.from('half');
    throw new Error(`saw ${await readFile(path)}`);
  }
  await expect(writeFileAtomically(path, failing())).rejects.toThrow(/^saw old$/);
  expect(await readFile(path, 'utf8')).toBe('old');
  expect(await readdir(join(folder, 'new'))).toEqual(['file']);
});

test('a file system failure names the destination', async () => {
  await writeFileAtomically(join(folder, 'plain'), []);
  const path = join(folder, 'plain', 'file');
  await expect(writeFileAtomically(path, [])).rejects.toThrow(`Cannot write ${path}`);
});

test('a private file stays private, also while it is written', async () => {
  const path = join(folder, 'private');
  await writeFile(path, 'old', { mode: 0o600 });
  await replaceAtomically(path, async (partial) => expect((await stat(partial)).mode & 0o777).toBe(0o600));
  expect((await stat(path)).mode & 0o777).toBe(0o600);
});

test('a pipe or a folder is refused and stays', async () => {
  const pipe = join(folder, 'pipe');
  execFileSync('mkfifo', [pipe]);
  await expect(writeFileAtomically(pipe, [])).rejects.toThrow(`${pipe}: it is a pipe or a device`);
  expect((await stat(pipe)).isFIFO()).toBe(true);
  await expect(writeFileAtomically(folder, [])).rejects.toThrow(`${folder}: it is a folder`);
});
