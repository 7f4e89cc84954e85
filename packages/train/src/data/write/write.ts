import { appendFileSync, closeSync, constants, existsSync, openSync } from 'node:fs';
import { copyFile, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { DetError, parseOptions } from '@det/core';
import { makeFolder } from '@det/core/internal';
import { z } from 'zod';
import { type Dataset, imageOf, type Sample } from '../dataset.ts';
import { pointNamesIn, settleLayout } from '../keypoint-layouts.ts';
import { SPLIT_NAMES, type SplitName } from '../split-names.ts';
import { cocoWriter } from './coco.ts';
import { cvatWriter } from './cvat.ts';
import { labelStudioWriter } from './label-studio.ts';
import { nameImages } from './names.ts';
import { fillNewFolder } from './new-folder.ts';
import { vocWriter } from './voc.ts';
import type { LabelWriter, Lose, OutputFile, Part } from './writer.ts';
import { yoloWriter } from './yolo.ts';

const WRITERS = {
  coco: cocoWriter,
  voc: vocWriter,
  yolo: yoloWriter,
  cvat: cvatWriter,
  'label-studio': labelStudioWriter,
};
export type WritableFormat = keyof typeof WRITERS;

const writeOptions = z.object({
  /** The format to write. */
  format: z.enum(Object.keys(WRITERS) as WritableFormat[]),
  /**
   * Whether the images are copied beside the labels. Without them, a held-out `val` stays in `train`, and the
   * result loads with the `images` option.
   */
  copyImages: z.boolean().default(true),
  /** Whether masks and polygons are written, or boxes alone. */
  masks: z.boolean().default(true),
  /**
   * Whether keypoints are written. By default they are, unless `masks` is false. In YOLO's format they take the
   * place of masks.
   */
  keypoints: z.boolean().optional(),
});

export type WriteDatasetOptions = z.input<typeof writeOptions>;

/** Images to write, in one split or in none. */
export interface Group {
  split?: SplitName;
  samples: readonly Sample[];
}

const PLURALS = { object: 'objects', class: 'classes', image: 'images' };

type Copy = [sample: Sample, path: string];

const describeLoss = (what: string, count: number, unit: keyof typeof PLURALS): string =>
  `${what} (${count} ${count === 1 ? unit : PLURALS[unit]})`;

function withoutMasks(sample: Sample): Sample {
  return { ...sample, objects: sample.objects.map((object) => ({ ...object, segmentation: undefined })) };
}

/** Samples that were made by hand may have points, and no layout. */
function layoutFor(samples: readonly Sample[], given: Dataset['keypoints']): Dataset['keypoints'] {
  const names = pointNamesIn(samples);
  if (!given) return names.length > 0 ? settleLayout({ names }) : undefined;
  const unknown = names.find((name) => !given.names.includes(name));
  if (unknown === undefined) return given;
  throw new DetError(
    'bad-dataset',
    `An object has the keypoint "${unknown}". Add it to the data set's keypoints.names.`,
  );
}

function nameParts(groups: readonly Group[], writer: LabelWriter, copyImages: boolean, lose: Lose): Part[] {
  const lists = groups.map(({ samples }) => samples);
  const folders = writer.sharesFolder ? [lists.flat()] : lists;
  const named = folders.flatMap((samples) => nameImages(samples, writer, copyImages, lose));
  return groups.map(({ split, samples }) => ({
    split,
    entries: named.splice(0, samples.length).filter((entry) => entry !== undefined),
  }));
}

async function writeFiles(folder: string, files: Iterable<OutputFile>, copies: Copy[]): Promise<void> {
  const made = new Set<string>();
  const place = (path: string): string => {
    const file = join(folder, path);
    if (!made.has(dirname(file))) makeFolder(dirname(file));
    made.add(dirname(file));
    return file;
  };
  for (const [path, contents] of files) {
    await setImmediate();
    const descriptor = openSync(place(path), 'wx');
    try {
      const isWhole = typeof contents === 'string' || contents instanceof Uint8Array;
      for (const piece of isWhole ? [contents] : contents) appendFileSync(descriptor, piece);
    } finally {
      closeSync(descriptor);
    }
  }
  const flags = constants.COPYFILE_EXCL | constants.COPYFILE_FICLONE;
  for (const [sample, path] of copies) {
    const image = await imageOf(sample);
    if (typeof image === 'string') await copyFile(image, place(path), flags);
    else if (image instanceof Uint8Array) await writeFile(place(path), image, { flag: 'wx' });
    else
      throw new DetError(
        'unsupported',
        `${sample.file}: only an image's file or its bytes can be copied. Write only the labels.`,
      );
  }
}

/** Copies photos into `images` in a new or empty folder. Namesakes get -2, -3 and so on. */
export function copyPhotos(files: readonly string[], folder: string): Promise<void> {
  const samples = files.map((file) => ({ id: file, file, width: 0, height: 0, objects: [] }));
  const [{ entries }] = nameParts([{ samples }], cvatWriter, true, () => {});
  const copies = entries.map(({ sample, path }): Copy => [sample, path]);
  return fillNewFolder(folder, (staging) => writeFiles(staging, [], copies));
}

/** As `writeDataset`, for images that may be in no split. */
export async function writeGroups(
  groups: readonly Group[],
  { classes, keypoints: given }: { classes: readonly string[] } & Pick<Dataset, 'keypoints'>,
  folder: string,
  options: WriteDatasetOptions,
): Promise<string[]> {
  const {
    format,
    copyImages,
    masks,
    keypoints = masks,
  } = parseOptions(writeOptions, options, 'writeDataset');
  const writer = WRITERS[format];
  const losses = new Map<string, { count: number; unit: keyof typeof PLURALS }>();
  const lose: Lose = (what, unit = 'object') =>
    losses.set(what, { count: (losses.get(what)?.count ?? 0) + 1, unit });
  const written = masks
    ? groups
    : groups.map(({ split, samples }) => ({ split, samples: samples.map(withoutMasks) }));
  const samples = keypoints ? groups.flatMap((group) => group.samples) : [];
  if (!writer.holdsKeypoints) {
    for (const object of samples.flatMap(({ objects }) => objects))
      if (object.keypoints) lose(`det writes no keypoints in the ${format} format, so they are dropped`);
  }
  const parts = nameParts(written, writer, copyImages, lose);
  const copies = (copyImages ? parts : []).flatMap(({ split, entries }) =>
    entries.map(({ sample, name }): Copy => [sample, `${writer.imageFolder(split)}/${name}`]),
  );
  const [missing] = copies.find(([{ file, image }]) => !image && !existsSync(file)) ?? [];
  if (missing) {
    throw new DetError(
      'missing-file',
      `${missing.file}: there is no such image to copy. Name the folder of the images, or write only the labels.`,
    );
  }
  const layout = keypoints ? layoutFor(samples, given) : undefined;
  await fillNewFolder(folder, (staging) =>
    writeFiles(staging, writer.files(parts, classes, lose, layout), copies),
  );
  return [...losses].map(([what, { count, unit }]) => describeLoss(what, count, unit));
}

/**
 * Writes a data set as COCO, VOC, YOLO, CVAT or Label Studio into a new or empty folder.
 *
 * @returns A sentence for each thing that det or the format cannot hold, with what was done about it and how often.
 */
export async function writeDataset(
  {
    classes,
    keypoints,
    splits,
    seededSplit,
    unread = {},
  }: Pick<Dataset, 'classes' | 'keypoints' | 'splits' | 'seededSplit' | 'unread'>,
  folder: string,
  options: WriteDatasetOptions,
): Promise<string[]> {
  const groups = Object.entries(splits).map(([name, samples]): Group => {
    const split = SPLIT_NAMES.find((known) => known === name);
    if (split) return { split, samples };
    throw new DetError(
      'bad-dataset',
      `writeDataset: expected the splits ${SPLIT_NAMES.join(', ')} but received "${name}"`,
    );
  });
  // Held-out images that are not copied stay in the training images' folder, and loading draws the same ones again.
  const written: Group[] =
    seededSplit && options.copyImages === false
      ? [
          { split: 'train', samples: splits.train.concat(splits.val) },
          ...groups.filter(({ split }) => split === 'test'),
        ]
      : groups;
  const dropped = Object.entries(unread).map(([what, count]) =>
    describeLoss(`det does not keep ${what}, so they are dropped`, count, 'object'),
  );
  return dropped.concat(await writeGroups(written, { classes, keypoints }, folder, options));
}
