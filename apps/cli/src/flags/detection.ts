import type { DetectOptions } from '@det/models';
import { detectDefaults as defaults } from '@det/models/defaults';
import { InvalidArgumentError, Option } from 'commander';
import { count, fraction, listOf, positive, repeated } from './values.ts';

/** Which detections are kept. The arguments are the defaults that the help states. */
export const filterOptions = (
  threshold = `the model's own, or ${defaults.threshold}`,
  maxDetections: number = defaults.maxDetections,
): Option[] => [
  new Option('--threshold <score>', `keep scores above this (default: ${threshold})`).argParser(fraction),
  new Option(
    '--nms <iou>',
    `drop the lower of two boxes that overlap more (default: ${defaults.nms} in most models)`,
  ).argParser(fraction),
  new Option('--max-detections <count>', `the most of an image (default: ${maxDetections})`).argParser(count),
];

/** Which classes are kept, and how they compete. */
export const classOptions = (): Option[] => [
  new Option('--class <name>', 'find only this class; repeatable').argParser(repeated),
  new Option(
    '--class-threshold <name=score>',
    "one class's own threshold, such as person=0.3; repeatable",
  ).argParser(repeated),
  new Option('--agnostic-nms', 'drop the lower of two overlapping boxes even if their classes differ'),
  new Option('--no-agnostic-nms', 'do not, even when counting in a video'),
];

export interface ClassFlags {
  class?: string[];
  classThreshold?: string[];
}

/** The flags with those of `classOptions` in the library's form. In other commands, `--class` chooses among labels. */
export async function withClassFilter<Flags extends ClassFlags>(flags: Flags) {
  const { parseClassThresholds } = await import('@det/models/internal');
  const classThresholds = parseClassThresholds(flags.classThreshold, '--class-threshold');
  return { ...flags, classes: flags.class, classThresholds };
}

/** `--tile` may stand alone, so it also catches an image's path that follows it. */
function tileSide(text: string): number {
  if (/^\d+$/.test(text)) return Number(text);
  throw new InvalidArgumentError(
    "Expected a tile's side in pixels, such as 640. For the model's own size, put --tile last.",
  );
}

/** Which views of an image are detected in. Without a switch the model decides, so each has both forms. */
export const viewOptions = (): Option[] => [
  new Option(
    '--tile [pixels]',
    "detect in overlapping tiles, for large images with small objects (default side: the model's size)",
  ).argParser(tileSide),
  new Option(
    '--overlap <share>',
    `how much of a tile the next one repeats (default: ${defaults.overlap})`,
  ).argParser(fraction),
  new Option(
    '--scales <factors>',
    "detect at each of these factors on the model's size, such as 0.8,1,1.25",
  ).argParser(listOf(positive)),
  new Option('--flip', 'also detect in the mirrored image'),
  new Option('--no-flip', 'do not, in a model that would'),
  new Option('--vote', 'move each box to the mean of those that overlap it'),
  new Option('--no-vote', 'do not, in a model that would'),
];

/** The values of `filterOptions`, `viewOptions` and `withClassFilter` among a command's flags. */
export function detectOptionsOf(flags: Omit<DetectOptions, 'proposals'>) {
  const { threshold, nms, maxDetections, tile, overlap, scales, flip, vote } = flags;
  const { classes, classThresholds, agnosticNms } = flags;
  const isFiltered = (classes ?? classThresholds ?? agnosticNms) !== undefined;
  const filter = isFiltered && { classes, classThresholds, agnosticNms };
  return { threshold, nms, maxDetections, tile, overlap, scales, flip, vote, ...filter };
}

/** What `--hide` can leave out of a drawing. */
export const drawnParts = ['boxes', 'captions', 'scores', 'masks', 'keypoints'];
