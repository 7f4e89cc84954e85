import { existsSync } from 'node:fs';
import { addon, builtCudaPlugin } from '@det/native';
import { findLaunch } from '../distributed/launch.ts';
import { checkUnlessPassed } from './self-check/verdicts.ts';
import { checkGpuAgainstCpu, checkGpuAnswers } from './self-check.ts';

export interface GpuStatus {
  usable: boolean;
  /** The card, if the driver offers one that det supports. */
  name?: string;
  /** Why it is not usable, with the remedy. */
  reason?: string;
}

let status: GpuStatus | undefined;
let hasConsideredWarning = false;

function examine(): GpuStatus {
  const plugin = process.env.DET_CUDA_PLUGIN || builtCudaPlugin;
  if (plugin === builtCudaPlugin && !existsSync(plugin)) {
    const reason =
      "det's CUDA plug-in is not installed. If you have an NVIDIA GPU, add its package, @det/cuda-linux-x64, or run tools/install-cuda.sh and build again.";
    return { usable: false, reason };
  }
  const found: GpuStatus = { usable: false };
  try {
    const card = addon.loadCuda(plugin, findLaunch()?.localRank ?? 0);
    found.name = card.name;
    checkGpuAnswers();
    checkUnlessPassed(card, plugin, checkGpuAgainstCpu);
    return { ...found, usable: true };
  } catch (error) {
    return { ...found, reason: (error as Error).message };
  }
}

/**
 * Whether `device: 'cuda'` works here. Where there is a card, the first call starts CUDA and compares every kernel
 * with the CPU, unless the cache says that the card has passed. Later calls give the same answer.
 */
export function describeGpu(): GpuStatus {
  status ??= examine();
  return { ...status };
}

/** Says once why 'auto' takes the CPU, if the process has a card. */
export function warnOfUnusedCard({ name, reason }: GpuStatus): void {
  if (hasConsideredWarning) return;
  hasConsideredWarning = true;
  if (!name && !addon.driverSeesCard()) return;
  process.emitWarning(
    `det runs on the CPU, because it cannot use ${name ?? 'the GPU'}. ${reason} Device 'cpu' silences this warning.`,
    { code: 'DET_GPU_UNUSED' },
  );
}
