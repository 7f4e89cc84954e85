import { execFileSync } from 'node:child_process';
import { existsSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { foldersToMake, makeFolder } from './folder.ts';

const root = mkdtempSync(join(tmpdir(), 'det-folder-'));
afterAll(() => rmSync(root, { recursive: true }));

test('makes what is missing, once', () => {
  const folder = join(root, 'a/b');
  expect(foldersToMake(folder)).toEqual([join(root, 'a'), folder]);
  expect(existsSync(join(root, 'a'))).toBe(false);
  for (const path of [folder, `${folder}/`]) makeFolder(path);
  expect(foldersToMake(folder)).toEqual([]);
});

test('a file or a broken link in the path is an error', () => {
  writeFileSync(join(root, 'file'), '');
  symlinkSync('nowhere', join(root, 'link'));
  for (const path of ['file', 'file/a']) expect(() => makeFolder(join(root, path))).toThrow(/ENOTDIR/);
  expect(() => makeFolder(join(root, 'link/a'))).toThrow(/EEXIST/);
});

test.skipIf(process.platform !== 'linux')('a folder in /proc fails at once', () => {
  // In a process of its own, as a test's time limit cannot end a loop.
  const code = `import { makeFolder } from '${new URL('../../dist/files/folder.js', import.meta.url)}'; makeFolder('/proc/x/y');`;
  const words = ['--input-type=module', '-e', code];
  expect(() => execFileSync(process.execPath, words, { timeout: 10_000, stdio: 'pipe' })).toThrow(
    /ENOENT|EACCES|EROFS/,
  );
});
