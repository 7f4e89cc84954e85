import { tmpdir } from 'node:os';
import { expect, test } from 'vitest';
import { readText } from './text.ts';

test('names a missing file and a folder in plain words', async () => {
  await expect(readText('none.txt')).rejects.toThrow('none.txt: cannot be read: it does not exist');
  await expect(readText(tmpdir())).rejects.toThrow('it is a folder. Give the path of a file.');
});

test("a file's contents, given as its path, are not quoted whole", async () => {
  await expect(readText('x'.repeat(100_000))).rejects.toThrow(
    /^x{500}…: cannot be read: the path is too long/,
  );
});
