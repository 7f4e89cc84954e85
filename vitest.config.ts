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

export default defineConfig({
  resolve: {
    alias: entryPoints.map(({ name, source }) => ({ find: new RegExp(`^${name}$`), replacement: source })),
  },
  test: {
    include: ['{native,packages/*,apps/*}/src/**/*.test.ts', '{examples,tools}/*/*.test.ts'],
    exclude: [...defaultExclude, ...skipped],
    // Tests leave nothing in the user's cache, and download nothing.
    env: { DET_PROPOSAL_CACHE_MB: '0', DET_OFFLINE: '1', ORT_DISABLE_TELEMETRY: '1' },

    // Most tests use one thread, and the kernels of the others use every core.
    maxWorkers: 2,
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
});
