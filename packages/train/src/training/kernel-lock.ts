import { spawnSync } from 'node:child_process';
import { closeSync, constants, fstatSync, openSync, readFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';

export interface KernelLock {
  /** The kernel and the file system that keep it. A lock with another scope says nothing of this one. */
  scope: string;
  release(): void;
}

type Outcome = KernelLock | 'taken' | undefined;

/**
 * Linux's lock holds across containers. Node has no call for it, so `flock` locks a descriptor that it shares with this
 * process. The addons that have the call do not fit: fs-ext compiles as it installs, and fs-native-extensions crashes
 * Node 20.
 */
function lockOnLinux(folder: string): Outcome {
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

/** libuv's flags on Windows, which Node passes on but does not name: share with nobody, and delete on closing. */
const UV_FS_O_EXLOCK = 0x1000_0000;
const UV_FS_O_TEMPORARY = 0x40;

/** Windows soon gives a dead process's id to another, so the id alone would keep a killed run from resuming. */
function lockOnWindows(folder: string): Outcome {
  const flags = constants.O_RDWR | constants.O_CREAT | UV_FS_O_EXLOCK | UV_FS_O_TEMPORARY;
  try {
    const descriptor = openSync(join(folder, '.lock-handle'), flags);
    return { scope: `windows:${hostname()}`, release: () => closeSync(descriptor) };
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EBUSY' ? 'taken' : undefined;
  }
}

/**
 * Takes the system's own lock on a folder, which ends with its process, however that dies. Gives nothing where that
 * cannot be done.
 */
export function lockInKernel(folder: string): Outcome {
  if (process.platform === 'linux') return lockOnLinux(folder);
  return process.platform === 'win32' ? lockOnWindows(folder) : undefined;
}
