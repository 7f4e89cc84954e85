import { addon, availableThreads } from '@det/native';
import { z } from 'zod';
import { threadsOfRank } from '../distributed/join.ts';
import { DetError } from '../errors/error.ts';
import { parseOptions } from '../options.ts';
import { describeGpu, warnOfUnusedCard } from './gpu.ts';

export const engineOptionsSchema = z.object({
  /** 'auto' takes the fastest device that is usable, and warns if it passes over a GPU. */
  device: z.enum(['auto', 'cpu', 'cuda']).default('auto'),
  /** 'auto' multiplies in 16 bits where that is faster. 'f32' never does. */
  precision: z.enum(['auto', 'f32']).default('auto'),
  /** Defaults to the usable cores, within the container's CPU quota, and among several ranks to its share of them. */
  threads: z.int().min(1).max(1024).optional(),
});

export type EngineOptions = z.input<typeof engineOptionsSchema>;

/** Where and how programs run. */
export interface Target {
  readonly device: 'cpu' | 'cuda';
  /** The set of kernels: 'cuda', or the CPU's instruction set ('avx512', 'avx2', 'neon', 'neon16' or 'portable'). */
  readonly path: string;
  readonly precision: 'auto' | 'f32';
  readonly threads: number;
}

/** The instruction sets that this processor runs, fastest first. `DET_CPU_PATH` forces one. */
export const cpuPaths: readonly string[] = addon.cpuPaths;

/** Checks `options` and settles the device. It throws, with the remedy, if the one that they name is not usable. */
export function resolveTarget(options: EngineOptions = {}): Target {
  const parsed = parseOptions(engineOptionsSchema, options, 'the engine');
  const { device, precision, threads } = parsed;
  const alone = threads ?? availableThreads();
  const targetOf = (device: Target['device'], path: string): Target => ({
    device,
    path,
    precision,
    // A model is made before `train` joins the other ranks.
    get threads() {
      return threads ?? threadsOfRank() ?? alone;
    },
  });
  const path = process.env.DET_CPU_PATH || cpuPaths[0];
  if (!cpuPaths.includes(path)) {
    throw new DetError(
      'unavailable',
      `DET_CPU_PATH is '${path}', but this processor runs only: ${cpuPaths.join(', ')}.`,
    );
  }
  if (device !== 'cpu') {
    const gpu = describeGpu();
    if (gpu.usable) return targetOf('cuda', 'cuda');
    if (device === 'cuda')
      throw new DetError(
        'unavailable',
        `The GPU cannot be used. ${gpu.reason} Device 'cpu' works without it.`,
        { option: 'device' },
      );
    warnOfUnusedCard(gpu);
  }
  return targetOf('cpu', path);
}
