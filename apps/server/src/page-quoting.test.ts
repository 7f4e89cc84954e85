import { execFileSync } from 'node:child_process';
import { posix, win32 } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { savedName, shellWord } from '../browser/quoting.ts';

const piece = fc.oneof(
  fc.constantFrom(
    ...`'"\\/ \n\t$\`!*?~#;&|<>(){}[]=%:-.`,
    '..',
    '$HOME',
    '$(echo x)',
    '\u202e',
    '.jpg',
    '😀'.repeat(70),
  ),
  fc.string({ unit: 'grapheme', maxLength: 3 }),
);
const names = fc.sample(
  fc.array(piece, { maxLength: 8 }).map((pieces) => pieces.join('')),
  { seed: 1, numRuns: 300 },
);

test('a shell reads each quoted name as that one word', () => {
  const printed = execFileSync('sh', {
    input: `printf '%s\\0' ${names.map(shellWord).join(' ')}`,
    encoding: 'utf8',
  });
  expect(printed.split('\0').slice(0, -1)).toEqual(names);
});

test("a saved file's name is one visible name that any file system takes", () => {
  for (const name of names.map((each) => savedName(each, 'json'))) {
    expect([posix.basename(name), win32.basename(name)]).toEqual([name, name]);
    expect(name).not.toMatch(/^[. ]|[<>:"|?*\n\t\u202e]/);
    expect(Buffer.byteLength(name)).toBeLessThan(255);
  }
  expect(['Größe 1.2.JPG', '=1+1', '../x', '<script>.png'].map((name) => savedName(name, 'png'))).toEqual([
    'Größe 1.2-detections.png',
    '=1+1-detections.png',
    '__x-detections.png',
    '_script_-detections.png',
  ]);
});
