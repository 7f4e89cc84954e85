import { existsSync } from 'node:fs';
import { checkImage, DetError, Ranks } from '@det/core';
import { describeFlaws } from '@det/core/internal';
import { mention } from '@det/core/wording';
import { imageOf, type Problem, type Sample } from './dataset.ts';
import { mapFiles } from './files.ts';
import { errorProblem } from './problems.ts';

const PROBLEMS_SHOWN = 10;

/** The most that `checkImages` decodes, which takes a few seconds. */
const DECODED = { images: 2000, pixels: 500e6 };

/** Whether there are few enough images to read them all before training. */
const areFew = (samples: readonly Sample[]): boolean =>
  samples.length <= DECODED.images &&
  samples.reduce((sum, { width, height }) => sum + width * height, 0) <= DECODED.pixels;

/**
 * Decodes every image, a few at a time. `unreadable` ones are missing, cut short or of an unknown format, and
 * `damaged` ones load with a wrong picture. With `quick`, files that start and end as they should are not decoded.
 */
export async function findBadImages(
  samples: readonly Sample[],
  { quick = false } = {},
): Promise<{ unreadable: Problem[]; damaged: Problem[] }> {
  const distinct = new Map(samples.map((sample) => [sample.image ?? sample.file, sample]));
  const outcomes = await mapFiles(distinct.values(), async (sample) => {
    const { file, image } = sample;
    // Fetching a large source of the user's own would take as long as an epoch.
    if (quick && typeof image === 'function') return {};
    try {
      const flaws = describeFlaws(await checkImage(await imageOf(sample), { quick }));
      return { damaged: flaws.map((message) => ({ file, message })) };
    } catch (error) {
      return { unreadable: errorProblem(file, error) };
    }
  });
  return {
    unreadable: outcomes.flatMap(({ unreadable }) => unreadable ?? []),
    damaged: outcomes.flatMap(({ damaged }) => damaged ?? []),
  };
}

/** The first few problems, a line each. */
function listProblems(problems: readonly Problem[]): string {
  const lines = problems.slice(0, PROBLEMS_SHOWN).map(({ file, message }) => `  ${file}: ${message}`);
  if (problems.length > PROBLEMS_SHOWN) lines.push(`  and ${problems.length - PROBLEMS_SHOWN} more`);
  return lines.join('\n');
}

/**
 * As `checkImages`. With `skipUnreadable` it decodes any number of images, and returns the unreadable ones unless
 * none is there.
 */
export async function screenImages(
  samples: readonly Sample[],
  ranks: Ranks,
  skipUnreadable: boolean,
): ReturnType<typeof findBadImages> {
  const quick = !skipUnreadable && !areFew(samples);
  const shards = await ranks.gather(() => findBadImages(ranks.shardOf(samples), { quick }));
  const unreadable = shards.flatMap((shard) => shard.unreadable);
  const damaged = shards.flatMap((shard) => shard.damaged);
  const areAllMissing = samples.every(({ file, image }) => !image && !existsSync(file));
  if (unreadable.length === 0 || (skipUnreadable && !areAllMissing)) return { unreadable, damaged };
  const remedy = areAllMissing
    ? `Name their folder with ${mention('images')}`
    : `Restore them, or train without them with ${mention('skipUnreadable')}`;
  const message = `${unreadable.length} of ${samples.length} images cannot be read. ${remedy}:\n${listProblems(unreadable)}`;
  const option = areAllMissing ? 'images' : 'skipUnreadable';
  // As a failure of all ranks, it is printed once.
  return ranks.together(() => Promise.reject(new DetError('bad-dataset', message, { option })));
}

/**
 * Throws one error that names the unreadable images, and returns the damaged ones. Call it before training.
 * Past 2,000 images or 500 megapixels, it makes the quick check of `findBadImages`.
 */
export const checkImages = async (
  samples: readonly Sample[],
  ranks: Ranks = Ranks.alone,
): Promise<Problem[]> => (await screenImages(samples, ranks, false)).damaged;
