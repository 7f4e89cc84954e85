import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';

/** The script of the det command. */
export const detScript = fileURLToPath(new URL('../../apps/cli/bin/det.js', import.meta.url));

/** Runs a script, given by its path from the repository's root, with the `python` on the PATH, and gives its stdout. */
export function runPython(path, ...args) {
  const script = fileURLToPath(new URL(`../../${path}`, import.meta.url));
  return execFileSync('python', [script, ...args], { encoding: 'utf8', maxBuffer: Infinity });
}
