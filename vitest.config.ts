import { readdirSync, readFileSync } from 'node:fs';
import { defaultExclude, defineConfig } from 'vitest/config';
import { entryPoints } from './tools/structure/entry-points.ts';

/** They send signals, or use named pipes, file modes or a POSIX shell. tools/test-platforms stops and resumes runs there. */
const notOnWindows = [
  'apps/cli/src/{interruption,commands/{serve,data/several,detect/video,train/train}}.test.ts',
  'apps/server/src/{page,page-quoting}.test.ts',
  'packages/core/src/files/atomic.test.ts',
  'tools/{checks/imports,docs/docs}.test.ts',
];
const skipped = process.platform === 'win32' ? notOnWindows : [];
if (skipped.length > 0) console.warn(`Skipping tests that need POSIX: ${skipped.join(' ')}`);

/**
 * The packages' test files share their processes, since loading and warming up det's modules for each would take a
 * fifth of the time. Not so those that mock, that use a fixture made for one file, or that expect a once-only notice.
 */
const needsOwnProcess = /\bvi\.|\/(small-runs|scratch)\.ts|licence/;
const sharing = ['core', 'models', 'train']
  .flatMap((name) => {
    const folder = `packages/${name}/src`;
    const paths = readdirSync(new URL(folder, import.meta.url), { recursive: true, encoding: 'utf8' });
    return paths.map((path) => `${folder}/${path.replaceAll('\\', '/')}`);
  })
  .filter((path) => path.endsWith('.test.ts'))
  .filter((path) => !needsOwnProcess.test(readFileSync(new URL(path, import.meta.url), 'utf8')));

export default defineConfig({
  resolve: {
    alias: entryPoints.map(({ name, source }) => ({ find: new RegExp(`^${name}$`), replacement: source })),
  },
  test: {
    projects: [
      { extends: true, test: { name: 'shared', include: sharing, isolate: false } },
      {
        extends: true,
        test: {
          name: 'alone',
          include: ['{native,packages/*,apps/*}/src/**/*.test.ts', '{examples,tools}/*/*.test.ts'],
          exclude: sharing,
        },
      },
    ],
    exclude: [...defaultExclude, ...skipped],
    // Tests leave nothing in the user's cache, and download nothing.
    env: { DET_PROPOSAL_CACHE_MB: '0', DET_OFFLINE: '1', ORT_DISABLE_TELEMETRY: '1' },

    // Most tests use one thread, and the kernels of the others use every core.
    maxWorkers: 2,
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
});
