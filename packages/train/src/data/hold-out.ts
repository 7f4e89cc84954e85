import { createHash } from 'node:crypto';
import { basename } from 'node:path';
import { findIdentical, findVariations } from './copies.ts';
import type { Sample } from './dataset.ts';
import { findVideos, type Video } from './frames.ts';

const HELD_OUT_SHARE = 0.2;
const SEED = 0;
/** A long video gives several runs, so that `val` sees more than one part of it. */
const LONGEST_RUN = 100;

export const hasObjects = (sample: Sample): boolean => sample.objects.length > 0;

const hashOf = ({ file }: Sample): number =>
  createHash('sha256')
    .update(`${SEED}:${basename(file).normalize('NFC')}`)
    .digest()
    .readUIntBE(0, 6);

/** Cuts a video into equal runs of about `images` images at most. */
function runsOf(frames: Video, images: number): Sample[][] {
  const count = Math.max(
    1,
    Math.round(frames.flat().length / images),
    Math.ceil(frames.length / LONGEST_RUN),
  );
  const startOf = (run: number): number => Math.round((run * frames.length) / count);
  return Array.from({ length: count }, (_, run) => frames.slice(startOf(run), startOf(run + 1)).flat());
}

/** The samples in groups, so that all of each of `links` are in one. */
function joinLinked(samples: readonly Sample[], links: readonly Sample[][]): Sample[][] {
  const groups = new Map(samples.map((sample) => [sample, [sample]]));
  for (const link of links) {
    const linked = new Set(link.map((sample) => groups.get(sample) as Sample[]));
    const [largest, ...others] = [...linked].sort((a, b) => b.length - a.length);
    for (const sample of others.flat()) {
      largest.push(sample);
      groups.set(sample, largest);
    }
  }
  return [...new Set(groups.values())];
}

/** The groups with the lowest hashes of their file names, as near to a fifth of the images as they allow. */
function draw(groups: readonly Sample[][], least: number): Sample[] {
  const wanted = Math.max(least, Math.round(groups.flat().length * HELD_OUT_SHARE));
  // A group goes by one name, so that a large one is drawn no sooner than a small one.
  const firstOf = (group: Sample[]): Sample =>
    group.reduce((first, next) => (basename(next.file) < basename(first.file) ? next : first));
  const ranked = groups
    .map((group) => ({ group, hash: hashOf(firstOf(group)) }))
    .sort((a, b) => a.hash - b.hash);
  const drawn: Sample[][] = [];
  let count = 0;
  for (const { group } of ranked) {
    if (2 * (wanted - count) <= group.length) continue;
    drawn.push(group);
    count += group.length;
  }
  if (count >= least) return drawn.flat();
  return ranked.reduce((smallest, next) => (next.group.length < smallest.group.length ? next : smallest))
    .group;
}

/** Background is drawn apart, so that both sides get objects. */
function drawFrom(groups: readonly Sample[][]): Set<Sample> {
  const labelled = groups.filter((group) => group.some(hasObjects));
  const background = groups.filter((group) => !group.some(hasObjects));
  return new Set([...draw(labelled, 1), ...draw(background, 0)]);
}

/** A fifth of the samples by their file names alone, with no regard for copies or frames. */
export const holdOutByName = (samples: readonly Sample[]): Set<Sample> =>
  drawFrom(samples.map((sample) => [sample]));

/**
 * About a fifth of the samples, of which at least two must have objects, and the rule that chose them in words. The
 * copies of a picture stay on one side, and so does each run of a video's frames. The choice does not depend on
 * where the data set lies, and few photos change sides when others are added.
 */
export function holdOut(samples: readonly Sample[]): { heldOut: Set<Sample>; rule: string } {
  const rule = `by file name, seed ${SEED}`;
  const copies = [...findVariations(samples), ...findIdentical(samples, () => true)];
  const runs = findVideos(samples, { byFolder: true }).flatMap((video) =>
    runsOf(video, Math.max(1, samples.length * HELD_OUT_SHARE)),
  );
  // Where nearly all images are copies of one, no split can keep them apart. `findSharedImages` reports those.
  const separable = copies.filter(({ length }) => length <= samples.length * (1 - HELD_OUT_SHARE));
  const choices = [
    {
      links: [...separable, ...runs],
      kept: [separable.length && 'copies', runs.length && 'runs of video frames'],
    },
    { links: separable, kept: [separable.length && 'copies'] },
  ];
  for (const { links, kept } of choices) {
    const groups = joinLinked(samples, links);
    if (groups.filter((group) => group.some(hasObjects)).length < 2) continue;
    const together = kept.filter(Boolean).join(' and ');
    return { heldOut: drawFrom(groups), rule: together ? `${rule}, with ${together} kept together` : rule };
  }
  return { heldOut: holdOutByName(samples), rule };
}
