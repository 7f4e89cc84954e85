// The limits that Linux's control groups put on this process.
import { readFileSync } from 'node:fs';
import { posix } from 'node:path';

function read(file: string): string {
  try {
    return readFileSync(file, 'utf8');
  } catch {
    return '';
  }
}

const withAncestors = (group: string): string[] =>
  group === '/' ? [group] : [group, ...withAncestors(posix.dirname(group))];

/**
 * The folders of this process's group and of all above it, each of which limits it. `controller` names a hierarchy of
 * cgroup v1, and is empty for v2. In a container, only the top one may exist.
 */
function foldersOf(controller: string, root: string): string[] {
  const lines = [...read(`${root}/proc/self/cgroup`).matchAll(/^\d+:([^:]*):(\/.*)$/gm)];
  const own = lines.find(([, controllers]) => controllers.split(',').includes(controller))?.[2] ?? '/';
  return withAncestors(posix.resolve(own)).map((group) =>
    posix.join(root, '/sys/fs/cgroup', controller, group),
  );
}

/** Files that are missing, or that say "max" or −1, set no limit. */
const tightest = (limits: number[]): number => Math.min(...limits.filter((limit) => limit > 0));

/** How many cores' time the process may use. `root` stands for the file system's. */
export function cpuQuota(root = ''): number {
  const pairs = [
    ...foldersOf('', root).map((folder) => read(`${folder}/cpu.max`).split(' ')),
    ...foldersOf('cpu', root).map((folder) =>
      ['quota', 'period'].map((name) => read(`${folder}/cpu.cfs_${name}_us`)),
    ),
  ];
  return tightest(pairs.map(([quota, period]) => Number(quota) / Number(period)));
}

/** How many bytes the process may use. Node's `constrainedMemory` reads its own group alone. */
export function memoryQuota(root = ''): number {
  const files = [
    ...foldersOf('', root).flatMap((folder) => [`${folder}/memory.max`, `${folder}/memory.high`]),
    ...foldersOf('memory', root).map((folder) => `${folder}/memory.limit_in_bytes`),
  ];
  return tightest(files.map((file) => Number(read(file))));
}
