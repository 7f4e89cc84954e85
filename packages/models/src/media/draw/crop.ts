import { hash } from 'node:crypto';
import { writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { type Box, DetError, type Pixels, parseOptions } from '@det/core';
import { makeFolder, sealed, writeFailure } from '@det/core/internal';
import pLimit from 'p-limit';
import { z } from 'zod';
import type { PictureInput } from '../../inference/picture-input.ts';
import { visiblePart } from './captions.ts';
import { type DrawnDetection, detectionsSchema } from './draw.ts';
import { encoderFor, withPixels } from './picture-file.ts';

const cropSchema = z.object({
  /** What is added on each side of a box, as a share of its width and height. */
  padding: z.number().min(0).max(10).default(0),
});

const saveSchema = cropSchema.extend({
  /** Starts each file's name. Give each picture that shares a folder its own. */
  name: z.string(),
  /** The files' format and extension. */
  format: z.enum(['jpg', 'png', 'webp']).default('jpg'),
});

export type CropOptions = z.input<typeof cropSchema>;
export type SaveCropsOptions = z.input<typeof saveSchema>;
type Cropped = Pick<DrawnDetection, 'label' | 'box' | 'trackId'>;

/** What some system refuses in a name, or reads as a path, an option, a hidden file or a device. */
const unsafe =
  /[\p{Cc}\p{Bidi_Control}<>:"/\\|?*%]|^[.\s-]|[.\s]$|^(?=(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$))./giu;
/** File systems take 255 bytes, and a number and an extension may follow. */
const longestName = 200;

/** Any text as one part of a path. What is unsafe is percent-encoded, so that different texts keep different names. */
export function toFileName(text: string): string {
  const encode = (found: string) => Buffer.from(found).toString('hex').toUpperCase().replace(/../g, '%$&');
  const name = text.replace(unsafe, encode) || '%';
  if (Buffer.byteLength(name) <= longestName) return name;
  return `${[...name].slice(0, 45).join('')}~${hash('sha256', text).slice(0, 16)}`;
}

function cutOut(picture: Pixels, box: Box, padding: number): Pixels {
  const across = padding * (box.x2 - box.x1);
  const down = padding * (box.y2 - box.y1);
  const padded = { x1: box.x1 - across, y1: box.y1 - down, x2: box.x2 + across, y2: box.y2 + down };
  const { x1, y1, x2, y2 } = visiblePart(padded, picture);
  const width = x2 - x1;
  const height = y2 - y1;
  if (width * height === 0) {
    throw new DetError(
      'bad-option',
      `Cannot crop (${box.x1}, ${box.y1}) to (${box.x2}, ${box.y2}): it holds no pixel of the ${picture.width}×${picture.height} image. Crop the image that it was found in.`,
    );
  }
  const data = new Uint8Array(3 * width * height);
  for (let y = 0; y < height; y++) {
    const start = 3 * ((y1 + y) * picture.width + x1);
    data.set(picture.data.subarray(start, start + 3 * width), 3 * width * y);
  }
  return { data, width, height };
}

/** The RGB pixels that each detection's box touches in the upright image. `detect` takes them as they are. */
export async function cropDetections(
  input: PictureInput,
  detections: readonly Cropped[],
  options: CropOptions = {},
): Promise<Pixels[]> {
  const { padding } = parseOptions(cropSchema, options, 'cropDetections');
  parseOptions(detectionsSchema, { detections }, 'cropDetections');
  if (detections.length === 0) return [];
  return withPixels(input, async (picture) => detections.map(({ box }) => cutOut(picture, box, padding)));
}

const cropsAtOnce = 4;

/**
 * Writes each detection's crop to `folder/LABEL/NAME_N.jpg`, in the place of any file there. N is its `trackId`, or
 * else its place in `detections`, from 1.
 *
 * @returns The files' paths.
 */
export async function saveCrops(
  input: PictureInput,
  detections: readonly Cropped[],
  folder: string,
  options: SaveCropsOptions,
): Promise<string[]> {
  const { padding, name, format } = parseOptions(saveSchema, options, 'saveCrops');
  parseOptions(detectionsSchema, { detections }, 'saveCrops');
  if (detections.length === 0) return [];
  async function save(picture: Pixels, { label, box, trackId }: Cropped, index: number): Promise<string> {
    const file = join(
      folder,
      toFileName(label),
      `${toFileName(name)}_${Number(trackId ?? index + 1)}.${format}`,
    );
    const bytes = await encoderFor(file)(cutOut(picture, box, padding));
    try {
      makeFolder(dirname(file));
      await writeFile(file, sealed(bytes, file));
    } catch (cause) {
      throw writeFailure(file, cause);
    }
    return file;
  }
  return withPixels(input, (picture) =>
    pLimit(cropsAtOnce).map(detections, (detection, index) => save(picture, detection, index)),
  );
}
