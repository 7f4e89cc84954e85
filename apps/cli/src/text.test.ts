import { execFileSync } from 'node:child_process';
import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { fraction, integer, namePairs, positive } from './flags/values.ts';
import { printable } from './terminal.ts';
import { formatDuration, shellWord } from './wording.ts';

const seed = 1;
const awkward = fc.string({ unit: fc.constantFrom(...' \'"\\$`!*~=#;a7é猫\n\r\t\u001b\u007f\u009b\u202e') });

test('printable text has no control characters, and printable JSON keeps its meaning', () => {
  const holds = (text) => {
    expect(printable(text)).not.toMatch(/[\p{Cc}\u202e]/u);
    expect(JSON.parse(printable(JSON.stringify(text)))).toBe(text);
  };
  fc.assert(fc.property(awkward, holds), { seed });
  expect(printable('é 猫 <script>')).toBe('é 猫 <script>');
});

test('on Windows, paths are quoted for any of its shells, and other words for PowerShell', () => {
  const spy = vi.spyOn(process, 'platform', 'get').mockReturnValue('win32');
  onTestFinished(() => spy.mockRestore());
  expect(['runs/first', 'C:\\My photos\\a&b', "$it's", '50%', 'runs\\'].map(shellWord)).toEqual([
    'runs/first',
    '"C:\\My photos\\a&b"',
    "'$it''s'",
    "'50%'",
    "'runs\\'",
  ]);
});

test('a shell reads each quoted word as it was', ({ skip }) => {
  skip(process.platform === 'win32', 'it needs bash');
  const words = fc.sample(awkward, { seed, numRuns: 300 });
  const command = printable(`printf '%s\\0' ${words.map(shellWord).join(' ')}`);
  expect(execFileSync('bash', ['-c', command], { encoding: 'utf8' }).split('\0')).toEqual([...words, '']);
});

test('numbers are read exactly, or refused', () => {
  const holds = (value) => positive(String(value)) === value;
  fc.assert(fc.property(fc.double({ min: Number.MIN_VALUE, max: Number.MAX_VALUE, noNaN: true }), holds), {
    seed,
  });
  expect([fraction('.5'), integer('-3')]).toEqual([0.5, -3]);
  for (const text of ['', ' ', '0,5', 'abc', '0x1', '1px', 'Infinity', '1e999', '0', '-1']) {
    expect(() => positive(text)).toThrow('above 0');
  }
  expect(() => integer('1.5')).toThrow('whole number');
  expect(() => fraction('50')).toThrow('from 0 to 1');
});

test('renamings add up, and one class has one', () => {
  expect(namePairs('b=c=d', namePairs('a=x'))).toEqual({ a: 'x', b: 'c=d' });
  expect(() => namePairs('a=y', { a: 'x' })).toThrow('already renamed');
});

test('durations carry into the next unit', () => {
  expect([0.2, 59.6, 125, 3599.9].map(formatDuration)).toEqual([
    '0 s',
    '1 min 0 s',
    '2 min 5 s',
    '1 h 0 min',
  ]);
});
