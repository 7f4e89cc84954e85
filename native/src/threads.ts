import { existsSync, readFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';

/** The files that hold a container's quota and period, in cgroup v2 and in v1. */
const quotaFiles = [['cpu.max'], ['cpu/cpu.cfs_quota_us', 'cpu/cpu.cfs_period_us']];

/** How many threads can run at once: the usable cores, within the container's CPU quota. */
export function availableThreads(cgroup = '/sys/fs/cgroup'): number {
  let threads = availableParallelism();
  for (const names of quotaFiles) {
    const files = names.map((name) => `${cgroup}/${name}`).filter(existsSync);
    const [quota, period] = files.flatMap((file) => readFileSync(file, 'utf8').split(' ')).map(Number);
    if (quota > 0 && period > 0) threads = Math.min(threads, Math.ceil(quota / period));
  }
  return threads;
}
