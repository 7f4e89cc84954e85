import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { parseSync } from 'oxc-parser';
import { describe, expect, test } from 'vitest';
import { entryPoints } from '../structure/entry-points.ts';

// After a deliberate change: pnpm test tools/pack --update
test.each(entryPoints)('$name exports what is listed', async ({ name, source }) => {
  const values = Object.keys(await import(source)).sort();
  const list = `exports/${name.replace('@det/', '').replaceAll('/', '-')}.txt`;
  await expect(`${values.join('\n')}\n`).toMatchFileSnapshot(list);
});

/** The values and types that a file exports by name, each with the file that it takes them from. */
function exportsOf(file: string): { name: string; isType: boolean; from: string }[] {
  const { staticExports } = parseSync(file, readFileSync(file, 'utf8')).module;
  return staticExports
    .flatMap(({ entries }) => entries)
    .map(({ exportName, isType, moduleRequest }) => ({
      name: exportName.name ?? '*',
      isType,
      from: moduleRequest ? join(dirname(file), moduleRequest.value) : file,
    }));
}

describe.each(['@det/models', '@det/train'])('%s', (library) => {
  // The browser's entry point repeats what it shares with the root, which a page cannot import.
  const own = entryPoints.filter(({ name }) => name.startsWith(library) && !name.endsWith('/browser'));
  const values = own
    .filter(({ name }) => name === library)
    .flatMap(({ source }) => exportsOf(source))
    .filter(({ isType }) => !isType);

  test('its root exports at most 60 values', () => {
    expect(values.length).toBeGreaterThan(0);
    expect(values.length).toBeLessThanOrEqual(60);
  });

  test('each of them has a doc comment', () => {
    const isDocumented = ({ name, from }: (typeof values)[number]): boolean =>
      new RegExp(`\\*/\\nexport (async function\\*?|function\\*?|class|const) ${name}\\b`).test(
        readFileSync(from, 'utf8'),
      );
    expect(values.filter((value) => !isDocumented(value)).map(({ name }) => name)).toEqual([]);
  });

  test('its entry points name what they export, and no name twice', () => {
    const names = own.flatMap(({ source }) => exportsOf(source).map(({ name }) => name));
    expect(names.filter((name, index) => name === '*' || names.indexOf(name) !== index)).toEqual([]);
  });
});
