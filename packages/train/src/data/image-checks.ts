import { createHash } from 'node:crypto';
import { readFile, stat } from 'node:fs/promises';
import { availableParallelism } from 'node:os';
import { checkImage } from '@det/core';
import pMap from 'p-map';
import type { Dataset, Problem, Sample } from './dataset.ts';
import { FILE_CONCURRENCY } from './survey.ts';

const PROBLEMS_SHOWN = 10;

/** An image loader's error as a problem, without the words that name the file. */
export function imageProblem(file: string, error: unknown): Problem {
  return { file, message: (error as Error).message.split(`${file}: `).at(-1) ?? '' };
}

/** Decodes every image in full, a few at a time, and lists those that are missing, cut short or unreadable. */
export async function findUnreadableImages(samples: readonly Sample[]): Promise<Problem[]> {
  const check = (file: string) =>
    checkImage(file).then(
      () => [],
      (error) => [imageProblem(file, error)],
    );
  const files = new Set(samples.map(({ file }) => file));
  return (await pMap(files, check, { concurrency: availableParallelism() + 1 })).flat();
}

/** Throws one error that names the images which `findUnreadableImages` lists. Call it before training. */
export async function checkImages(samples: readonly Sample[]): Promise<void> {
  const problems = await findUnreadableImages(samples);
  if (problems.length === 0) return;
  const lines = problems.slice(0, PROBLEMS_SHOWN).map(({ file, message }) => `  ${file}: ${message}`);
  if (problems.length > PROBLEMS_SHOWN) lines.push(`  and ${problems.length - PROBLEMS_SHOWN} more`);
  throw new Error(
    `${problems.length} of ${samples.length} images cannot be read. ` +
      `Restore them or remove their labels:\n${lines.join('\n')}`,
  );
}

interface Placed {
  file: string;
  split: string;
}

/** Groups images by a key and keeps the groups that span splits. An unreadable image is in no group. */
async function groupAcrossSplits(images: readonly Placed[], keyOf: (file: string) => Promise<unknown>) {
  const keys = await pMap(images, ({ file }) => keyOf(file).catch(() => Symbol()), {
    concurrency: FILE_CONCURRENCY,
  });
  const groups = new Map<unknown, Placed[]>();
  for (const [index, key] of keys.entries()) {
    const group = groups.get(key) ?? [];
    groups.set(key, group);
    group.push(images[index]);
  }
  return [...groups.values()].filter((group) => group.some(({ split }) => split !== group[0].split));
}

/** Lists the images whose bytes also occur in another split, which flatters the score on that split. */
export async function findSharedImages({ splits }: Dataset): Promise<Problem[]> {
  const images = Object.entries(splits).flatMap(([split, samples]) =>
    samples.map(({ file }) => ({ file, split })),
  );
  const sameSize = await groupAcrossSplits(images, async (file) => (await stat(file)).size);
  const digest = async (file: string) =>
    createHash('sha256')
      .update(await readFile(file))
      .digest('base64');
  return (await groupAcrossSplits(sameSize.flat(), digest)).flatMap(([first, ...copies]) =>
    copies
      .filter(({ split }) => split !== first.split)
      .map(({ file, split }) => ({
        file,
        message: `this ${split} image is identical to the ${first.split} image ${first.file}`,
      })),
  );
}
