import { mkdirSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

/** A restarted container gives out the same process id again, so our own id in a lock proves nothing. */
const heldHere = new Set<string>();

const codeOf = (error: unknown): string | undefined => (error as NodeJS.ErrnoException).code;

/** The live process that holds a lock. One that was killed leaves the file behind. */
function holderOf(lock: string): number | undefined {
  if (heldHere.has(lock)) return process.pid;
  let pid: number | undefined;
  try {
    pid = Number(readFileSync(lock, 'utf8'));
    return pid > 0 && pid !== process.pid && process.kill(pid, 0) ? pid : undefined;
  } catch (error) {
    return codeOf(error) === 'EPERM' ? pid : undefined;
  }
}

/** Makes `folder`, and keeps this machine's other runs out of it until the returned function is called. */
export function lockFolder(folder: string): () => void {
  try {
    mkdirSync(folder, { recursive: true });
    const lock = join(realpathSync(folder), '.lock');
    const holder = holderOf(lock);
    if (holder) {
      throw new Error(
        `Process ${holder} is training in ${folder}. Choose another \`--out\`, or delete ${lock} if that run is over.`,
      );
    }
    rmSync(lock, { force: true });
    writeFileSync(lock, String(process.pid), { flag: 'wx' });
    heldHere.add(lock);
    return () => {
      heldHere.delete(lock);
      rmSync(lock, { force: true });
    };
  } catch (cause) {
    if (!codeOf(cause)) throw cause;
    throw new Error(`Cannot write in ${folder} (${codeOf(cause)}). Choose another \`--out\`.`, { cause });
  }
}
