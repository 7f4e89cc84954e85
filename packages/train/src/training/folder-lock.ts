// A killed run must resume at once, and a live one must keep its folder however long it stalls. proper-lockfile and
// its kind go by a file's age alone, so they can do only one of the two. Here the age decides only where neither the
// kernel nor the process can be asked.
import { readFileSync, readlinkSync, realpathSync, rmSync, statSync, utimes, writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { makeFolder } from '@det/core/internal';
import { type KernelLock, lockInKernel } from './kernel-lock.ts';

/** A run touches its lock this often. Another machine's run cannot be asked whether it lives, so this shows it. */
const touchMs = 10_000;
const staleMs = 120_000;

/** A restarted container gives out the same process id again, so our own id in a lock proves nothing. */
const heldHere = new Set<string>();

const codeOf = (error: unknown): string | undefined => (error as NodeJS.ErrnoException).code;

/** A process that has ended keeps its id until its parent collects it, which mpirun may leave to init. */
function isAlive(pid: number): boolean {
  try {
    process.kill(pid, 0);
    return process.platform !== 'linux' || !/^State:\s+Z/m.test(readFileSync(`/proc/${pid}/status`, 'utf8'));
  } catch (error) {
    return codeOf(error) === 'EPERM';
  }
}

/** What this process's id is unique in. Containers may share a host name, and each has its own process 1. */
function processSpace(): string {
  try {
    return readlinkSync('/proc/self/ns/pid');
  } catch {
    return '-';
  }
}

/** A lock holds its process's id, host name and `processSpace`, and the scope of its lock in the kernel. */
function readLock(lock: string) {
  const touched = statSync(lock, { throwIfNoEntry: false })?.mtimeMs;
  if (touched === undefined) return undefined;
  const [id, host = hostname(), space = processSpace(), scope] = readFileSync(lock, 'utf8').split(' ');
  const isVisible = host === hostname() && space === processSpace();
  const place = host === hostname() ? 'in another container' : `on ${host}`;
  return { pid: Number(id), name: isVisible ? id : `${id} ${place}`, isVisible, scope, touched };
}

/** The live process that holds a lock. One that was killed leaves the file behind. */
function holderOf(lock: string, own: KernelLock | undefined): string | undefined {
  if (heldHere.has(lock)) return `${process.pid}`;
  const found = readLock(lock);
  // The kernel would not have given us a lock that a live process has.
  if (!found || (own && found.scope === own.scope)) return undefined;
  const { pid, name, isVisible, touched } = found;
  const lives = isVisible ? pid > 0 && pid !== process.pid && isAlive(pid) : Date.now() - touched < staleMs;
  return lives ? name : undefined;
}

const writeFailures: Record<string, string> = {
  EROFS: 'it is on a read-only file system',
  EACCES: 'permission is denied',
  EPERM: 'permission is denied',
  ENOSPC: 'the disk is full',
  ENOTDIR: 'the path has a file where a folder should be',
};

/** Makes `folder`, and keeps other runs out of it until the returned function is called. */
export function lockFolder(folder: string): () => void {
  let inKernel: KernelLock | undefined;
  try {
    makeFolder(folder);
    const lock = join(realpathSync(folder), '.lock');
    const refusal = (holder: string | undefined, alternative = ''): Error =>
      new Error(
        `${holder ? `Process ${holder}` : 'Another process'} is training in ${folder}. Choose another \`--out\`${alternative}.`,
      );
    const outcome = lockInKernel(folder);
    if (outcome === 'taken') throw refusal(readLock(lock)?.name);
    inKernel = outcome;
    const holder = holderOf(lock, inKernel);
    if (holder) throw refusal(holder, `, or delete ${lock} if that run is over`);
    rmSync(lock, { force: true });
    writeFileSync(lock, `${process.pid} ${hostname()} ${processSpace()} ${inKernel?.scope ?? '-'}`, {
      flag: 'wx',
    });
    heldHere.add(lock);
    const touching = setInterval(() => utimes(lock, new Date(), new Date(), () => {}), touchMs).unref();
    return () => {
      clearInterval(touching);
      heldHere.delete(lock);
      rmSync(lock, { force: true });
      inKernel?.release();
    };
  } catch (cause) {
    inKernel?.release();
    const code = codeOf(cause);
    if (!code) throw cause;
    const reason = writeFailures[code] ? `: ${writeFailures[code]}` : '';
    throw new Error(`Cannot write in ${folder}${reason} (${code}). Choose another \`--out\`.`, { cause });
  }
}
