import { addon } from '@det/native';
import sharp from 'sharp';
import { z } from 'zod';
import { engineOptionsSchema, resolveTarget } from '../compiler/target.ts';
import { type ImageInput, type ImageSize, loadImage, type Pixels } from '../image/load.ts';
import { parseOptions } from '../options.ts';

/** Changes whenever an image's boxes do, so that stored ones are not reused. */
export const selectiveSearchVersion = 3;

export const selectiveSearchSchema = z.object({
  /** The most boxes. A small or plain image has fewer. A smaller count gives the first boxes of a larger one. */
  count: z.int().min(1).max(100_000).default(2000),
  /**
   * An image of more pixels is shrunk to this many. More find smaller objects, and take longer. Detectors use the
   * default.
   */
  pixels: z.int().min(1000).max(2_000_000).default(200_000),
  /** By default, the usable cores. One image uses up to 4, and with more, concurrent calls run side by side. */
  threads: engineOptionsSchema.shape.threads,
});

export type SelectiveSearchOptions = z.input<typeof selectiveSearchSchema>;

/** The largest size of about the same proportions that has at most `pixels` pixels. */
function workingSize(width: number, height: number, pixels: number): ImageSize {
  const scale = Math.min(1, Math.sqrt(pixels / (width * height)));
  const side = (length: number) => Math.min(pixels, Math.max(1, Math.floor(length * scale)));
  return { width: side(width), height: side(height) };
}

async function shrink({ data, width, height }: Pixels, to: ImageSize): Promise<Uint8Array> {
  if (width === to.width && height === to.height) return data;
  return sharp(data, { raw: { width, height, channels: 3 } })
    .resize({ ...to, fit: 'fill', kernel: 'linear' })
    .raw()
    .toBuffer();
}

/**
 * Selective Search in its fast mode: boxes that may hold an object of any class. It runs on native threads, and
 * the same image always gives the same boxes. Those of a smaller `count` are the first of a larger one's.
 *
 * @returns x1, y1, x2, y2 of each box, best first, in whole pixels of the upright image.
 * @example
 * const boxes = await selectiveSearch('photo.jpg', { count: 500 });
 * const [x1, y1, x2, y2] = boxes;
 */
export async function selectiveSearch(
  input: ImageInput,
  options: SelectiveSearchOptions = {},
): Promise<Float32Array> {
  const { count, pixels, ...engine } = parseOptions(selectiveSearchSchema, options, 'selectiveSearch');
  const { threads } = resolveTarget({ ...engine, device: 'cpu' });
  const image = await loadImage(input, { needed: (width, height) => workingSize(width, height, pixels) });
  const size = workingSize(image.width, image.height, pixels);
  const boxes = new Int32Array(4 * count);
  await addon.selectiveSearch(await shrink(image.pixels, size), size.width, size.height, boxes, threads);
  const scales = [image.width / size.width, image.height / size.height];
  const end = boxes.indexOf(-1);
  return new Float32Array(end < 0 ? boxes : boxes.subarray(0, end)).map((value, index) =>
    Math.round(value * scales[index % 2]),
  );
}
