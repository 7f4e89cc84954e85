import { stat, statfs } from 'node:fs/promises';
import { DetError } from '@det/core';
import { mention } from '@det/core/wording';

/** So many images give a fair mean size. */
const trialImages = 16;

const gigabytes = (bytes: number): string => `${(bytes / 1e9).toFixed(1)} GB`;

/**
 * Keeps the features of `imageCount` images from filling the disk of `folder`. Call the result with each image's
 * files. It throws once their sizes show that the remaining images will not fit.
 */
export function watchDiskSpace(
  folder: string,
  imageCount: number,
): (files: readonly string[]) => Promise<void> {
  let [done, written] = [0, 0];
  return async (files) => {
    for (const { size } of await Promise.all(files.map((file) => stat(file)))) written += size;
    if (++done < trialImages) return;
    const needed = (written / done) * (imageCount - done);
    const { bavail, bsize, blocks } = await statfs(folder);
    // Some network file systems report no size at all.
    if (blocks === 0 || needed <= bavail * bsize) return;
    throw new DetError(
      'cannot-write',
      `The regions' features need about ${gigabytes(needed)} more in ${folder}, but ${gigabytes(bavail * bsize)} is free. ` +
        `Free some space or move the run's folder to a larger disk, and go on with ${mention('resume')}.`,
    );
  };
}
