// Replaces a package's compiled entry points by bundles of its own modules, which share chunks. Node takes about half a
// millisecond to find and link a module, and a library has hundreds. Usage, in the package, after tsc: join-modules.mjs
import { readFileSync, rmSync } from 'node:fs';
import { build } from 'esbuild';

const { exports } = JSON.parse(readFileSync('package.json', 'utf8'));

rmSync('dist/chunks', { recursive: true, force: true });
await build({
  entryPoints: Object.values(exports).map((entry) => entry.default),
  outbase: 'dist',
  outdir: 'dist',
  chunkNames: 'chunks/[name]-[hash]',
  allowOverwrite: true,
  bundle: true,
  splitting: true,
  packages: 'external',
  format: 'esm',
  platform: 'node',
});
