import { basename, dirname } from 'node:path';
import { iouOf } from '@det/core';
import { groupBy } from '@det/core/internal';
import { sourceNames } from './copies.ts';
import type { Sample } from './dataset.ts';

/** A video's frames in their order. Each is the images that show it: one, or its augmented copies. */
export type Video = Sample[][];

const LAST_NUMBER = /^(.*\D)?(\d+)(\D*)$/s;
const VIDEO_WORD = /frame|(?<![a-z])(video|vid|clip|seq(uence)?|mp4|m4v|mov|avi|mkv|webm|mpe?g)(?![a-z])/;
/** The labels of fewer images than this may follow each other by chance. */
const LEAST_FRAMES = 8;
/** The most pairs of images, and objects of an image, that are compared. */
const COMPARED = { pairs: 50, objects: 20 };
/** In a video, the next image's boxes close at least this share of the gap between a distant image's and a match. */
const LEAST_GAIN = 0.15;

const meanOf = (values: readonly number[]): number =>
  values.reduce((sum, value) => sum + value, 0) / (values.length || 1);

/** The mean IoU of one image's objects with the nearest in another, of any class: photos are often sorted by class. */
const overlapOf = (first: Sample, second: Sample): number =>
  meanOf(
    first.objects
      .slice(0, COMPARED.objects)
      .map(({ box }) => second.objects.reduce((most, other) => Math.max(most, iouOf(box, other.box)), 0)),
  );

/** Whether boxes move little from one image to the next. */
function boxesFollow(frames: Video): boolean {
  const labelled = frames.map(([sample]) => sample).filter(({ objects }) => objects.length > 0);
  const count = labelled.length;
  if (count < LEAST_FRAMES) return false;
  const pairs = Math.min(count - 1, COMPARED.pairs);
  const places = Array.from({ length: pairs }, (_, pair) => Math.floor((pair * (count - 1)) / pairs));
  const overlapAt = (distance: number): number =>
    meanOf(places.map((at) => overlapOf(labelled[at], labelled[(at + distance) % count])));
  const distant = meanOf([1 / 2, 1 / 3].map((share) => overlapAt(Math.round(share * count))));
  return overlapAt(1) - distant > LEAST_GAIN * (1 - distant) + 1e-6;
}

/**
 * The images whose names differ only in a number, where a word such as `frame` or their boxes show that they come
 * from a video. With `byFolder`, each folder's are another video.
 */
export function findVideos(samples: readonly Sample[], { byFolder }: { byFolder: boolean }): Video[] {
  const numbered = sourceNames(samples).flatMap((name, index) => {
    const [, before = '', number, after] = LAST_NUMBER.exec(name) ?? [];
    return number ? { sample: samples[index], series: `${before}/${after}`, number: Number(number) } : [];
  });
  const keyOf = ({ sample: { file, width, height }, series }: (typeof numbered)[number]): string =>
    `${byFolder ? dirname(file) : ''}/${series}/${width}/${height}`;
  return [...groupBy(numbered, keyOf).values()].flatMap((images) => {
    const frames = [...groupBy(images, ({ number }) => number)]
      .sort(([a], [b]) => a - b)
      .map(([, copies]) => copies.map(({ sample }) => sample));
    const [{ sample, series }] = images;
    const isNamed = VIDEO_WORD.test(`${basename(dirname(sample.file)).toLowerCase()}/${series}`);
    return frames.length > 1 && (isNamed || boxesFollow(frames)) ? [frames] : [];
  });
}
