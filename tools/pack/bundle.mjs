// Replaces a compiled module by one file that holds what it uses of one of the package's devDependencies. It is for a
// library of which det needs a little, and whose install is large. Usage, in the package: bundle.mjs FILE LIBRARY
import { readdirSync, readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import { basename, join } from 'node:path';
import { build } from 'esbuild';

/** An ES module has no `require`, so a CommonJS library gets Node's own modules through imports. */
const importBuiltins = {
  name: 'builtins',
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /./ }, ({ path, kind }) =>
      kind === 'require-call' && isBuiltin(path) ? { path, namespace: 'builtin' } : undefined,
    );
    onLoad({ filter: /./, namespace: 'builtin' }, ({ path }) => ({
      contents: `import builtin from '${path}'; module.exports = builtin;`,
    }));
  },
};

const [file, library] = process.argv.slice(2);
await build({
  entryPoints: [file],
  outfile: file,
  allowOverwrite: true,
  bundle: true,
  format: 'esm',
  platform: 'node',
  plugins: [importBuiltins],
  banner: { js: `// A bundle of other projects' code. Their licences are in ${basename(file)}.LICENSE.txt.` },
});

const manifestOf = (folder) => JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
const notices = new Map();

// All of them, and not only those that esbuild read: a library's own file may hold copies of its dependencies.
function collectNotices(modules, names) {
  for (const name of names) {
    const folder = realpathSync(join(modules, name));
    if (notices.has(folder)) continue;
    const licence = readdirSync(folder).find((entry) => /^licen[cs]e/i.test(entry));
    if (!licence) throw new Error(`${name} has no licence file to go with the bundle ${file}.`);
    notices.set(folder, `== ${name}\n\n${readFileSync(join(folder, licence), 'utf8').trim()}\n`);
    // pnpm links a package's dependencies beside it.
    collectNotices(folder.slice(0, -name.length), Object.keys(manifestOf(folder).dependencies ?? {}));
  }
}

collectNotices('node_modules', [library]);
writeFileSync(`${file}.LICENSE.txt`, [...notices.values()].join('\n'));
