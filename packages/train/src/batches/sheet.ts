import { basename } from 'node:path';
import { compile, DetError, type ImageSize, type Pixels, parseOptions } from '@det/core';
import { type Detector, type DrawnDetection, drawDetections, type Preprocessing } from '@det/models';
import { type FieldSettings, toImageBatch } from '@det/models/internal';
import pMap from 'p-map';
import sharp from 'sharp';
import { z } from 'zod';
import { type Dataset, type Sample, selectSplit } from '../data/dataset.ts';
import { trainDefaults } from '../defaults.ts';
import { fields } from '../fields/fields.ts';
import type { VariedObject } from '../geometry/objects.ts';
import { type VariedImage, type VariedInputs, variedArguments } from './arguments.ts';
import { augmentationSchema, noAugmentation } from './augmentation.ts';
import { Batches } from './batches.ts';
import { envelope } from './canvases.ts';

const maxImages = 100;
/** The space around a picture, and the height of its title, in pixels. */
const gap = 8;
const titleHeight = 16;
/** The palette's last colour, a grey. */
const neutralClass = -1;
const background = { r: 11, g: 16, b: 32 };
const picturesAtOnce = 4;

/** The kernel that training uses, left on a scale of 0 to 255 around the mean. */
const paint = compile(
  (inputs: VariedInputs, { preprocessing, ...frame }: ImageSize & { preprocessing: Preprocessing }) => ({
    pixels: toImageBatch(inputs, frame, { ...preprocessing, deviation: [1, 1, 1] }).pixels,
  }),
  { device: 'cpu' },
);

async function render(image: VariedImage, preprocessing: Preprocessing): Promise<Pixels> {
  const { width, height, pieces } = image;
  const { pixels } = await paint(variedArguments([image], pieces.length), { width, height, preprocessing });
  const bytes = new Uint8ClampedArray(pixels.data.map((value, at) => value + preprocessing.mean[at % 3]));
  return { width, height, data: new Uint8Array(bytes.buffer) };
}

function toDrawn(object: VariedObject, classes: readonly string[], settings: FieldSettings): DrawnDetection {
  const { box, classId, crowd, source } = object;
  if (crowd) return { box, classId: neutralClass, label: source.crowd ? 'crowd' : 'ignored' };
  const moved = fields.map((field) => [field.name, field.move(object, settings)]);
  return { box, classId, label: classes[classId], ...Object.fromEntries(moved) };
}

function drawTitle({ width, pieces: [{ sample }, ...added] }: VariedImage, classes: readonly string[]) {
  const label = [
    basename(sample.file),
    ...(added.length > 0 ? [`+ ${added.length}`] : []),
    ...(sample.imageClass === undefined ? [] : [`(${classes[sample.imageClass]})`]),
  ].join(' ');
  const bar = { width, height: titleHeight, data: new Uint8Array(3 * width * titleHeight) };
  return drawDetections(bar, [
    { label, classId: neutralClass, box: { x1: 0, y1: 0, x2: width, y2: titleHeight } },
  ]);
}

async function drawSheet(
  images: readonly VariedImage[],
  preprocessing: Preprocessing,
  { classes, keypoints }: Pick<Dataset, 'classes' | 'keypoints'>,
  file?: string,
): Promise<Uint8Array> {
  const largest = envelope(images);
  const [across, down] = [largest.width + gap, largest.height + titleHeight + gap];
  const columns = Math.ceil(Math.sqrt(images.length));
  const layers = await pMap(
    images,
    async (image, at) => {
      const [left, top] = [gap + (at % columns) * across, gap + Math.floor(at / columns) * down];
      const labels = image.objects.map((object) => toDrawn(object, classes, { keypoints }));
      const picture = await drawDetections(await render(image, preprocessing), labels, {
        skeleton: keypoints?.skeleton,
      });
      return [
        { input: Buffer.from(await drawTitle(image, classes)), left, top },
        { input: Buffer.from(picture), left, top: top + titleHeight },
      ];
    },
    { concurrency: picturesAtOnce },
  );
  const size = { width: gap + columns * across, height: gap + Math.ceil(images.length / columns) * down };
  const data = await sharp({ create: { ...size, channels: 3, background } })
    .composite(layers.flat())
    .removeAlpha()
    .raw()
    .toBuffer();
  return drawDetections({ ...size, data }, [], file);
}

const plain: Preprocessing = {
  size: 480,
  fit: 'inside',
  antialias: true,
  mean: [0, 0, 0],
  deviation: [1, 1, 1],
};

/**
 * Draws up to 100 samples in a grid, in their order, each with its name, boxes, masks and keypoints.
 *
 * @param classes Their names, or the data set, whose skeleton is then drawn too.
 * @param file Where to write the sheet, in the format of the extension.
 * @returns The encoded sheet: a PNG, unless `file` names another format.
 */
export async function drawSamples(
  samples: readonly Sample[],
  classes: readonly string[] | Pick<Dataset, 'classes' | 'keypoints'>,
  file?: string,
): Promise<Uint8Array> {
  if (samples.length === 0 || samples.length > maxImages) {
    throw new DetError(
      'bad-option',
      `drawSamples: expected 1 to ${maxImages} samples but received ${samples.length}`,
    );
  }
  const model = { network: { stride: 1 }, preprocessing: plain };
  const options = { batch: 1, seed: 0, augmentation: noAugmentation };
  const unvaried = async (sample: Sample) => (await new Batches(model, [sample], options).at(0)).images[0];
  const data = 'classes' in classes ? classes : { classes: [...classes] };
  return drawSheet(await pMap(samples, unvaried, { concurrency: picturesAtOnce }), plain, data, file);
}

const previewSchema = z.object({
  /** How many images the sheet holds. */
  count: z.int().min(1).max(maxImages).default(trainDefaults.count),
  /** With a run's `batch`, `seed` and `augmentation`, the images are those of its first steps. */
  batch: z.int().min(1).default(trainDefaults.batch),
  /** Decides the images and every random choice. */
  seed: z.int().default(trainDefaults.seed),
  /** Replaces parts of the model's own augmentation. */
  augmentation: augmentationSchema.optional(),
  /** Where to write the sheet, in the format of the extension. */
  file: z.string().optional(),
});

export type PreviewOptions = z.input<typeof previewSchema>;

/**
 * Draws the images that `model` would train on, at its size, with their moved labels. Regions to ignore are grey.
 *
 * @returns The encoded sheet: a PNG, unless `file` names another format.
 * @example
 * await previewAugmentation(model, data, { augmentation: { mosaic: 1, rotate: 10 }, file: 'preview.jpg' });
 */
export async function previewAugmentation(
  { network, preprocessing }: Detector,
  data: Dataset,
  options: PreviewOptions = {},
): Promise<Uint8Array> {
  const { count, file, ...recipe } = parseOptions(previewSchema, options, 'previewAugmentation');
  // Proposals are not drawn, so none are searched for.
  const { stride, fixedSize, augmentation, learnsFrom, fieldSettings } = network;
  const model = { network: { stride, fixedSize, augmentation, learnsFrom, fieldSettings }, preprocessing };
  const images: VariedImage[] = [];
  for await (const batch of new Batches(model, selectSplit(data, 'train'), recipe).from(0)) {
    if (images.push(...batch.images) >= count) break;
  }
  return drawSheet(images.slice(0, count), preprocessing, data, file);
}
