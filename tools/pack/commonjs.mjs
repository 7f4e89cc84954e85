// Types for CommonJS projects. Node 20.19 and later `require` the ES modules as they are, so the code needs no copy.
import { writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';

const forRequire = (types) => types.replace(/\.d\.ts$/, '.d.cts');

const entriesOf = (manifest) => Object.entries(manifest.exports ?? {});

/** Adds what TypeScript reads in the place of `exports` under `"module": "commonjs"`, and beside it under `"node16"`. */
export function withCommonJsTypes(manifest) {
  const entries = entriesOf(manifest);
  if (entries.length === 0) return manifest;
  const subpaths = entries
    .filter(([path]) => path !== '.')
    .map(([path, { types }]) => [path.slice(2), [types]]);
  const exports = entries.map(([path, entry]) => [
    path,
    { ...entry, types: { require: forRequire(entry.types), default: entry.types } },
  ]);
  return {
    ...manifest,
    types: manifest.exports['.']?.types,
    typesVersions: { '*': Object.fromEntries(subpaths) },
    exports: Object.fromEntries(exports),
  };
}

/** Writes the declarations that `withCommonJsTypes` names, into the package in `folder`. */
export function writeCommonJsTypes(folder, manifest) {
  for (const [, entry] of entriesOf(manifest)) {
    const lines = [
      '// @ts-ignore Under "node16", TypeScript does not know that Node can require an ES module.',
      `export * from './${basename(entry.default)}';`,
    ];
    writeFileSync(join(folder, forRequire(entry.types)), `${lines.join('\n')}\n`);
  }
}
