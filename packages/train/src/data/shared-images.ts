import { basename } from 'node:path';
import { findIdentical, findVariations } from './copies.ts';
import type { Dataset, Problem, Sample } from './dataset.ts';
import { findVideos, type Video } from './frames.ts';

/** A sample in one of its splits. */
type Placed = Sample & { split: string };

/** Two frames at the ends of a held-out run cannot be helped. */
const LEAST_INTERLEAVED = 3;

const spansSplits = (group: readonly Placed[]): boolean =>
  group.some(({ split }) => split !== group[0].split);

function copyProblems([first, ...copies]: readonly Placed[], relation: string): Problem[] {
  return copies
    .filter(({ split }) => split !== first.split)
    .map(({ file, split }) => ({
      file,
      message: `this ${split} image ${relation} the ${first.split} image ${first.file}`,
    }));
}

/** One problem for each split in which most of a video's frames lie next to a training frame. */
function interleavingProblems(video: Video): Problem[] {
  const frames = video as Placed[][];
  // Two images of one number are of two videos that share their names, or are copies.
  if (frames.some(spansSplits)) return [];
  const isTrained = (at: number): boolean => frames[at]?.[0].split === 'train';
  return [...new Set(frames.map(([{ split }]) => split))].flatMap((split) => {
    if (split === 'train') return [];
    const places = [...frames.keys()].filter((at) => frames[at][0].split === split);
    const near = places.filter((at) => isTrained(at - 1) || isTrained(at + 1));
    if (near.length < LEAST_INTERLEAVED || 2 * near.length <= places.length) return [];
    const [{ file }] = frames[near[0]];
    const [trained] = frames[near[0] + (isTrained(near[0] - 1) ? -1 : 1)];
    return {
      file,
      message: `this ${split} image is the video frame next to the train image ${basename(trained.file)}. ${near.length} of the video's ${places.length} ${split} frames are next to a train frame`,
    };
  });
}

/**
 * Lists the images that flatter their split's score: those whose bytes also occur in another split, augmented copies
 * of a picture in another split, and frames of a video that alternate with training frames.
 */
export async function findSharedImages({ splits }: Dataset): Promise<Problem[]> {
  const images = Object.entries(splits).flatMap(([split, samples]) =>
    samples.map((sample): Placed => ({ ...sample, split })),
  );
  const identical = findIdentical(images, spansSplits).flatMap((group) =>
    copyProblems(group, 'is identical to'),
  );
  const reported = new Set(identical.map(({ file }) => file));
  const varied = (findVariations(images) as Placed[][])
    .flatMap((group) => copyProblems(group, 'is named as a copy of the same picture as'))
    .filter(({ file }) => !reported.has(file));
  return [...identical, ...varied, ...findVideos(images, { byFolder: false }).flatMap(interleavingProblems)];
}
