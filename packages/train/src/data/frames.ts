import { basename, dirname } from 'node:path';
import { iouOf } from '@det/core';
import { groupBy } from '@det/core/internal';
import { sourceNames } from './copies.ts';
import type { Sample } from './dataset.ts';

/** A video's frames in their order. Each is the images that show it: one, or its augmented copies. */
export type Video = Sample[][];

const NUMBER = /\d+/g;
const VIDEO_WORD =
  /frame|vlcsnap|(?<![a-z])(video|vid|clip|seq(uence)?|mp4|m4v|mov|avi|mkv|webm|mpe?g)(?![a-z])/;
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

/** An image with the numbers in its name, and that name with a slash in their place. */
interface Numbered {
  sample: Sample;
  name: string;
  pattern: string;
  numbers: number[];
}

const byNumbers = (first: Numbered, second: Numbered): number =>
  first.numbers.reduce((order, number, at) => order || number - second.numbers[at], 0);

/**
 * Divides the images of one pattern into series. Where the last number counts frames, the others tell videos apart,
 * as in `clip2_0040`. Otherwise all the numbers give the order, as in `frame12_cam1` or a time of day.
 */
function seriesOf(images: Numbered[]): Numbered[][] {
  const series = [...groupBy(images, ({ numbers }) => numbers.slice(0, -1).join()).values()];
  const names = new Set(images.map(({ numbers }) => numbers.join()));
  return names.size >= LEAST_FRAMES * series.length ? series : [images];
}

/**
 * The images whose names differ only in numbers, where a word such as `frame` or their boxes show that they come
 * from a video. With `byFolder`, each folder's are another video.
 */
export function findVideos(samples: readonly Sample[], { byFolder }: { byFolder: boolean }): Video[] {
  const numbered = sourceNames(samples).flatMap((name, index) => {
    const numbers = name.match(NUMBER)?.map(Number);
    return numbers ? { sample: samples[index], name, pattern: name.replace(NUMBER, '/'), numbers } : [];
  });
  const keyOf = ({ sample: { file, width, height }, pattern }: Numbered): string =>
    `${byFolder ? dirname(file) : ''}\0${pattern}\0${width}\0${height}`;
  return [...groupBy(numbered, keyOf).values()].flatMap(seriesOf).flatMap((images) => {
    const copies = groupBy(images.sort(byNumbers), ({ numbers }) => numbers.join());
    const frames = [...copies.values()].map((group) => group.map(({ sample }) => sample));
    const [{ sample, name }] = images;
    const isNamed = VIDEO_WORD.test(`${basename(dirname(sample.file)).toLowerCase()}/${name}`);
    return frames.length > 1 && (isNamed || boxesFollow(frames)) ? [frames] : [];
  });
}
