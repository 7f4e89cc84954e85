// Remembers on disk which cards have passed the self-check. A failure is never remembered.
import { hash } from 'node:crypto';
import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { builtAddon } from '@det/native';
import { cacheRoot } from '../../files/cache-root.ts';
import { makeFolder } from '../../files/folder.ts';
import { probes } from './probes.ts';

/** The driver's exact release, of which CUDA's version tells only the series. WSL has no such file. */
const driverFile = '/proc/driver/nvidia/version';

function unlessFailing<Result>(action: () => Result): Result | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}

/** Installers may give all files one modification time, but they cannot set the time of the last change. */
function describeBinary(file: string): object {
  const { size, mtimeMs, ctimeMs } = statSync(file);
  return { file: resolve(file), size, mtimeMs, ctimeMs };
}

/** All that a verdict depends on. */
const describeSetup = (card: object, plugin: string): string =>
  JSON.stringify({
    card,
    driver: unlessFailing(() => readFileSync(driverFile, 'utf8')),
    binaries: [builtAddon, plugin].map(describeBinary),
    path: process.env.DET_CUDA_PATH ?? '',
    probes: probes.map(({ name }) => name),
  });

/**
 * Calls `check`, which throws on a failure, unless this card has passed with the same driver and build. A cache
 * that is damaged or cannot be written costs only the check.
 */
export function checkUnlessPassed(card: object, plugin: string, check: () => void): void {
  const setup = unlessFailing(() => describeSetup(card, plugin));
  if (!setup) {
    check();
    return;
  }
  const file = resolve(cacheRoot(), 'gpu-checks', `${hash('sha1', setup)}.json`);
  if (unlessFailing(() => readFileSync(file, 'utf8')) === setup) return;
  check();
  unlessFailing(() => {
    makeFolder(dirname(file));
    writeFileSync(file, setup);
  });
}
