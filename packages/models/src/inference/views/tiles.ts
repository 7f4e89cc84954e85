import { ImageError, type ImageSize, type Pixels } from '@det/core';
import { z } from 'zod';
import { detectDefaults } from '../../defaults.ts';
import { type Preprocessing, resizedSize, sizeSchema } from '../../network/preprocessing.ts';
import { resizePixels } from '../resize-pixels.ts';
import type { View } from './view.ts';

export const tilingSchema = z.object({
  /**
   * Detects in overlapping tiles, for a large image with small objects. A number is a tile's longer side, in pixels
   * of the image. `true` is the side at which the model sees those pixels unscaled.
   */
  tile: z.union([z.boolean(), sizeSchema]).optional(),
  /** The least share of a tile's side that the next tile repeats. By default 0.2. */
  overlap: z.number().min(0.05).max(0.9).optional(),
});

export type TilingOptions = z.output<typeof tilingSchema>;

/** The most tiles of one image. With the defaults and a model of size 320, the largest image has under half as many. */
const maxTiles = 10_000;

/** Each level of the pyramid is at most this many times smaller than the last, along a side. */
const levelStep = 2;

/** The image at one scale, under a grid of equal tiles. */
export interface Level extends ImageSize {
  tile: ImageSize;
  columns: number;
  rows: number;
}

/** A model that stretches its images gets tiles of its own shape, and any other gets squares. */
function tileSize(tile: number | true, preprocessing: Preprocessing): ImageSize {
  const own = resizedSize({ width: 2 ** 16, height: 2 ** 16 }, preprocessing);
  const scale = tile === true ? 1 : tile / Math.max(own.width, own.height);
  return { width: Math.round(own.width * scale), height: Math.round(own.height * scale) };
}

/**
 * The levels of an image's pyramid, from the image itself to one that fits a single tile. An object that the tiles
 * of one level cut is whole in a tile of a later one.
 *
 * @throws An `ImageError` if there would be more than {@link maxTiles}.
 */
export function planTiles(
  image: ImageSize,
  preprocessing: Preprocessing,
  { tile, overlap = detectDefaults.overlap }: { tile: number | true; overlap?: number },
): Level[] {
  const full = tileSize(tile, preprocessing);
  const excess = Math.max(image.width / full.width, image.height / full.height, 1);
  const steps = Math.ceil(Math.log(excess) / Math.log(levelStep));
  const levels = Array.from({ length: steps + 1 }, (_, step): Level => {
    const shrink = step === 0 ? 1 : excess ** (step / steps);
    const [width, height] = [image.width, image.height].map((side) => Math.max(Math.round(side / shrink), 1));
    const own = { width: Math.min(full.width, width), height: Math.min(full.height, height) };
    const count = (length: number, side: number) => 1 + Math.ceil((length - side) / (side * (1 - overlap)));
    return { width, height, tile: own, columns: count(width, own.width), rows: count(height, own.height) };
  });
  const total = levels.reduce((sum, { columns, rows }) => sum + columns * rows, 0);
  if (total <= maxTiles) return levels;
  throw new ImageError(
    `An image of ${image.width}×${image.height} needs ${total} tiles of ${full.width}×${full.height}, and the limit is ${maxTiles}. Choose a larger tile or less overlap.`,
    'too-large',
  );
}

function crop(from: Pixels, left: number, top: number, { width, height }: ImageSize): Pixels {
  const data = new Uint8Array(width * height * 3);
  for (let row = 0; row < height; row++) {
    const start = ((top + row) * from.width + left) * 3;
    data.set(from.data.subarray(start, start + width * 3), row * width * 3);
  }
  return { data, width, height };
}

/** Where each of `count` tiles starts, spread evenly from one end of a length to the other. */
const starts = (length: number, side: number, count: number): number[] =>
  Array.from({ length: count }, (_, index) => index && Math.round((index * (length - side)) / (count - 1)));

/** The tiles of each level, row by row. Each level is made from the last, so the work is linear in the pixels. */
export async function* cutTiles(image: Pixels, levels: readonly Level[]): AsyncGenerator<View> {
  let pixels = image;
  for (const level of levels) {
    const { width, height, tile, columns, rows } = level;
    pixels = await resizePixels(pixels, level);
    const [x, y] = [(at: number) => (at * image.width) / width, (at: number) => (at * image.height) / height];
    for (const top of starts(height, tile.height, rows)) {
      for (const left of starts(width, tile.width, columns)) {
        const region = { x1: x(left), y1: y(top), x2: x(left + tile.width), y2: y(top + tile.height) };
        const source = crop(pixels, left, top, tile);
        yield { pixels: source, source, ...tile, region };
      }
    }
  }
}
