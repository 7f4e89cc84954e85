import { renameSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { DetError } from '@det/core';
import { withStagingFolder, writeFailure } from '@det/core/internal';

/** Throws unless `folder` is new or empty, apart from hidden files. */
async function checkNewFolder(folder: string): Promise<void> {
  const names = await readdir(folder).catch((cause: NodeJS.ErrnoException) => {
    if (cause.code === 'ENOENT') return [];
    throw writeFailure(folder, cause);
  });
  const held = names.find((name) => !name.startsWith('.'));
  if (held === undefined) return;
  throw new DetError(
    'cannot-write',
    `${folder} already holds ${held}, and nothing is overwritten. Choose a new or empty folder.`,
  );
}

/**
 * Lets `fill` write into a hidden folder, whose contents then move into `folder`. So an error or a kill on the way
 * leaves no partial data set that would load.
 */
export async function fillNewFolder(folder: string, fill: (staging: string) => Promise<void>): Promise<void> {
  await checkNewFolder(folder);
  await withStagingFolder(folder, async (staging) => {
    await fill(staging);
    await checkNewFolder(folder);
    // With no pause between the moves, Ctrl-C comes before all of them or after.
    for (const name of await readdir(staging)) renameSync(join(staging, name), join(folder, name));
  });
}
