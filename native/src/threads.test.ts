import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { availableThreads } from './threads.ts';

vi.mock('node:os', async (original) => ({ ...(await original()), availableParallelism: () => 16 }));

const version1 = (quota: number) => ({
  'cpu/cpu.cfs_quota_us': `${quota}\n`,
  'cpu/cpu.cfs_period_us': '100000\n',
});

test.each([
  ['no cgroup', {}, 16],
  ['no quota', { 'cpu.max': 'max 100000\n' }, 16],
  ['a quota', { 'cpu.max': '400000 100000\n' }, 4],
  ['a fractional quota', { 'cpu.max': '250000 100000\n' }, 3],
  ['a quota under one core', { 'cpu.max': '1000 100000\n' }, 1],
  ['a quota above the cores', { 'cpu.max': '6400000 100000\n' }, 16],
  ['an empty file', { 'cpu.max': '' }, 16],
  ['a quota in cgroup v1', version1(200_000), 2],
  ['no quota in cgroup v1', version1(-1), 16],
])('16 cores with %s', (_, files, threads) => {
  const folder = mkdtempSync(join(tmpdir(), 'det-cgroup-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  mkdirSync(join(folder, 'cpu'));
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);
  expect(availableThreads(folder)).toBe(threads);
});
