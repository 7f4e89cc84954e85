import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { memoryQuota } from './cgroup.ts';
import { availableThreads } from './threads.ts';

vi.mock('node:os', async (original) => ({ ...(await original()), availableParallelism: () => 16 }));

const version1 = (quota: number, folder = 'cpu') => ({
  [`${folder}/cpu.cfs_quota_us`]: `${quota}\n`,
  [`${folder}/cpu.cfs_period_us`]: '100000\n',
});

/** The root of a file system with these files of control groups, and the process's list of its own. */
function fileSystem(files: Record<string, string>, groups = ''): string {
  const root = mkdtempSync(join(tmpdir(), 'det-cgroup-'));
  onTestFinished(() => rmSync(root, { recursive: true }));
  const write = (path: string, text: string) => {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), text);
  };
  write('proc/self/cgroup', groups);
  for (const [name, text] of Object.entries(files)) write(`sys/fs/cgroup/${name}`, text);
  return root;
}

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
  expect(availableThreads(fileSystem(files))).toBe(threads);
});

const service = '0::/system.slice/det.service\n';

test.each([
  ["a service's own", service, { 'system.slice/det.service/cpu.max': '300000 100000\n' }, 3],
  [
    "its slice's, which is tighter",
    service,
    { 'system.slice/det.service/cpu.max': '300000 100000\n', 'system.slice/cpu.max': '200000 100000\n' },
    2,
  ],
  ["no other service's", service, { 'system.slice/other.service/cpu.max': '100000 100000\n' }, 16],
  [
    "a service's in cgroup v1",
    '3:cpuset:/\n2:cpu,cpuacct:/det.service\n0::/\n',
    version1(500_000, 'cpu/det.service'),
    5,
  ],
  ["a container's, whose group is mounted as the top", '2:cpu,cpuacct:/docker/abc\n', version1(200_000), 2],
])('the quota that counts is %s', (_, groups, files, threads) => {
  expect(availableThreads(fileSystem(files, groups))).toBe(threads);
});

test.each([
  [service, { 'system.slice/det.service/memory.max': 'max\n' }, Infinity],
  [service, { 'system.slice/det.service/memory.max': '9000\n', 'system.slice/memory.max': '4096\n' }, 4096],
  ['4:memory:/a/b\n', { 'memory/a/memory.limit_in_bytes': '8192\n' }, 8192],
])('the memory limit is the tightest of the groups above, case %#', (groups, files, bytes) => {
  expect(memoryQuota(fileSystem(files, groups))).toBe(bytes);
});
