import { defineConfig } from 'vitest/config';
import { entryPoints } from './tools/structure/entry-points.ts';

export default defineConfig({
  resolve: {
    alias: entryPoints.map(({ name, source }) => ({ find: new RegExp(`^${name}$`), replacement: source })),
  },
  test: {
    include: ['{native,packages/*,apps/*}/src/**/*.test.ts', '{examples,tools}/*/*.test.ts'],
    // Tests leave nothing in the user's cache, and download nothing.
    env: { DET_PROPOSAL_CACHE_MB: '0', DET_OFFLINE: '1', ORT_DISABLE_TELEMETRY: '1' },

    // Most tests use one thread, and the kernels of the others use every core.
    maxWorkers: 2,
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
});
