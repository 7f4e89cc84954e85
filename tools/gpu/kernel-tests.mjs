// Runs the kernel tests as one row, in several processes. A fault on the card ends all later tests of its process.
import { fileURLToPath } from 'node:url';
import { builtCudaPlugin } from '../../native/dist/index.js';
import { start } from './processes.mjs';
import { findError, formatRow } from './rows.mjs';

const tests = fileURLToPath(new URL('../../native/build-cuda/tests/det_tests', import.meta.url));

/** `under` is a command that runs the tests, such as a sanitizer. The other options are those of `start`. */
export async function testKernels(name, { filter, shards, under = [], env, ...options }) {
  const runs = await Promise.all(
    Array.from({ length: shards }, (_, shard) => {
      const own = {
        DET_CUDA_PLUGIN: process.env.DET_CUDA_PLUGIN || builtCudaPlugin,
        GTEST_TOTAL_SHARDS: shards,
        GTEST_SHARD_INDEX: shard,
      };
      const command = [...under, tests, `--gtest_filter=${filter}`];
      return start(`${name} ${shard}`, command, { ...options, env: { ...own, ...env } }).ended;
    }),
  );
  const all = runs.map(({ output }) => output).join('\n');
  const marked = (mark) => [
    ...new Set(all.match(new RegExp(`(?<=^\\[ +${mark} +\\] )\\w+\\.[\\w/]+`, 'gm'))),
  ];
  const [passed, failed, skipped] = ['OK', 'FAILED', 'SKIPPED'].map(marked);
  const unfinished = marked('RUN').filter((test) => ![...passed, ...failed, ...skipped].includes(test));
  const finding = all.match(
    /(?<=^=+ )(Invalid|Uninitialized|Error|Warning|Barrier|Potential|Program hit).*(\n=+ +at .*)?/m,
  )?.[0];
  const crash = runs.find(({ result }) => result === 'FAILED');
  const notes = [
    `${passed.length} passed, ${skipped.length} skipped`,
    failed.length > 0 && `${failed.length} failed: ${failed.join(', ')}`,
    finding ?? (crash && failed.length === 0 && findError(crash.output)),
    unfinished.length > 0 && `stopped in ${unfinished.join(', ')}`,
  ];
  const isLate = runs.some(({ result }) => result === 'OUT OF TIME');
  const otherwise = isLate ? 'OUT OF TIME' : passed.length > 0 ? 'passed' : 'skipped';
  return formatRow(
    name,
    crash || finding || failed.length > 0 ? 'FAILED' : otherwise,
    notes.filter(Boolean).join('; '),
  );
}
