import { availableParallelism } from 'node:os';
import { cpuQuota } from './cgroup.ts';

/** How many threads can run at once: the usable cores, within the process's CPU quota. */
export const availableThreads = (root?: string): number =>
  Math.min(availableParallelism(), Math.ceil(cpuQuota(root)));
