// Imports between folders run one way, at every level of nesting. Type imports and lazy imports count.
import { readdirSync, readFileSync } from 'node:fs';
import { join, posix, sep } from 'node:path';
import { alg, Graph } from '@dagrejs/graphlib';
import { parseSync, Visitor } from 'oxc-parser';
import { expect, test } from 'vitest';
import { packageFolders, root } from './entry-points.ts';

const isTestCode = (path: string): boolean => /\.test\.ts$|(^|\/)fixtures\//.test(path);

/** The paths that a module imports, of those that are relative. */
function importsOf(file: string, text: string): string[] {
  const found: string[] = [];
  const note = ({ source }: { source: object | null }): void => {
    if (source && 'value' in source) found.push(String(source.value));
  };
  new Visitor({
    ImportDeclaration: note,
    ExportNamedDeclaration: note,
    ExportAllDeclaration: note,
    ImportExpression: note,
    TSImportType: note,
  }).visit(parseSync(file, text).program);
  return found.filter((path) => path.startsWith('.')).map((path) => posix.join(posix.dirname(file), path));
}

/** The file, or the folder around it, that lies directly in the innermost folder that also holds `other`. */
function siblingOf(file: string, other: string): string {
  const parts = file.split('/');
  const depth = parts.findIndex((part, index) => part !== other.split('/')[index]) + 1;
  return depth < parts.length ? `${parts.slice(0, depth).join('/')}/` : file;
}

/** The cycles among sibling folders and the files beside them. A cycle of files alone stays inside one folder. */
function findCycles(texts: Record<string, string>): string[][] {
  const graph = new Graph();
  for (const [file, text] of Object.entries(texts)) {
    for (const imported of importsOf(file, text))
      graph.setEdge(siblingOf(file, imported), siblingOf(imported, file));
  }
  return alg
    .findCycles(graph)
    .filter((cycle) => cycle.some((node) => node.endsWith('/')))
    .map((cycle) => cycle.sort());
}

test.each([
  "import { a } from '../a/one.ts';",
  "import type { A } from '../a/one.ts';",
  "export type { A } from '../a/one.ts';",
  "export * from '../a/one.ts';",
  "await import('../a/one.ts');",
  "type A = import('../a/one.ts').A;",
])('a cycle that `%s` closes is found', (line) => {
  const texts = { 'top/a/two.ts': "import '../b/one.ts';", 'top/b/two.ts': line };
  expect(findCycles(texts)).toEqual([['top/a/', 'top/b/']]);
});

test.each(packageFolders)('%s has no import cycle between folders', (folder) => {
  const sources = join(root, folder, 'src');
  const files = readdirSync(sources, { recursive: true, encoding: 'utf8' })
    .map((path) => path.replaceAll(sep, '/'))
    .filter((path) => path.endsWith('.ts') && !isTestCode(path));
  expect(files).not.toEqual([]);
  const texts = Object.fromEntries(files.map((file) => [file, readFileSync(join(sources, file), 'utf8')]));
  expect(findCycles(texts)).toEqual([]);
});

const looseLimits = Object.entries({
  // An app has few files, so it may keep more of them at the top.
  ...Object.fromEntries(
    packageFolders.map((folder) => [`${folder}/src`, folder.startsWith('apps/') ? 20 : 8]),
  ),
  'packages/models/src': 6,
  tools: 4,
});

test.each(looseLimits)('%s has at most %i loose files', (folder, most) => {
  const loose = readdirSync(join(root, folder), { withFileTypes: true })
    .filter((entry) => entry.isFile() && !isTestCode(entry.name))
    .map(({ name }) => name);
  expect(loose.length, loose.join(', ')).toBeLessThanOrEqual(most);
});
