import { spawnSync } from 'node:child_process';
import { closeSync, fstatSync, openSync, readFileSync } from 'node:fs';

export interface KernelLock {
  /** The kernel and the file system that keep it. A lock with another scope says nothing of this one. */
  scope: string;
  release(): void;
}

/**
 * Takes Linux's own lock on a folder, which holds across containers and ends with its process, however that dies.
 * Node has no call for it, so `flock` locks a descriptor that it shares with this process. Gives nothing where that
 * cannot be done. The addons that have the call do not fit: fs-ext compiles as it installs, and fs-native-extensions
 * crashes Node 20.
 */
export function lockInKernel(folder: string): KernelLock | 'taken' | undefined {
  if (process.platform !== 'linux') return undefined;
  let descriptor: number;
  let boot: string;
  try {
    boot = readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim();
    descriptor = openSync(folder, 'r');
  } catch {
    return undefined;
  }
  const release = (): void => closeSync(descriptor);
  const { status, stderr } = spawnSync('flock', ['-n', '3'], {
    stdio: ['ignore', 'ignore', 'pipe', descriptor],
  });
  if (status === 0) return { scope: `${boot}:${fstatSync(descriptor).dev}`, release };
  release();
  // BusyBox exits with 1 after an error too, but then says why.
  return status === 1 && stderr.length === 0 ? 'taken' : undefined;
}
