// The scripts are untyped and most are seldom run, so a name that a package no longer exports would go unnoticed.
import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';

const scripts = Object.keys(import.meta.glob('../../{tools,bench}/**/*.mjs'));
const unresolved =
  /Cannot find (module|name)|has no (default export|exported member)|is not exported|'typeof import\(/;

test('the scripts of tools/ and bench/ import only what the built packages export', () => {
  const flags = '--ignoreConfig --checkJs --noEmit --skipLibCheck --module nodenext --types node --listFiles';
  const { stdout } = spawnSync('../../node_modules/.bin/tsc', [...flags.split(' '), ...scripts], {
    cwd: fileURLToPath(new URL('.', import.meta.url)),
    encoding: 'utf8',
    maxBuffer: Infinity,
  });
  expect(stdout).toContain('packages/models/dist/index.d.ts');
  expect(stdout.split('\n').filter((line) => unresolved.test(line))).toEqual([]);
});
