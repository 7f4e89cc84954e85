// How alike two photos look, without a model: by where their colours lie, and by how much of each they have.
import { type ImageInput, loadImage } from '@det/core';
import sharp from 'sharp';

const THUMBNAIL = 24;
/** Cells along each side of the layout, and levels of each channel in the histogram. */
const CELLS = 4;
const LEVELS = 4;
const LAYOUT_LENGTH = 3 * CELLS ** 2;

/** A photo's look as a vector. The layout and the histogram each put two photos at most about 1 apart. */
export async function lookOf(image: ImageInput): Promise<Float32Array> {
  const size = { width: THUMBNAIL, height: THUMBNAIL };
  const { data, width, height } = (await loadImage(image, { needed: () => size })).pixels;
  const thumbnail = await sharp(data, { raw: { width, height, channels: 3 }, limitInputPixels: false })
    .resize({ ...size, fit: 'fill' })
    .raw()
    .toBuffer();
  const look = new Float32Array(LAYOUT_LENGTH + LEVELS ** 3);
  const cellSide = THUMBNAIL / CELLS;
  for (let pixel = 0; pixel < THUMBNAIL ** 2; pixel++) {
    const cell =
      Math.floor(pixel / THUMBNAIL / cellSide) * CELLS + Math.floor((pixel % THUMBNAIL) / cellSide);
    let bin = 0;
    for (let channel = 0; channel < 3; channel++) {
      const value = thumbnail[3 * pixel + channel] / 256;
      look[3 * cell + channel] += value / cellSide ** 2 / CELLS;
      bin = bin * LEVELS + Math.floor(value * LEVELS);
    }
    look[LAYOUT_LENGTH + bin]++;
  }
  // Square roots make the distance between histograms Hellinger's, in which a small patch of a new colour counts.
  return look.map((value, at) => (at < LAYOUT_LENGTH ? value : Math.sqrt(value / 2) / THUMBNAIL));
}

export function distance(a: Float32Array, b: Float32Array): number {
  let sum = 0;
  for (let at = 0; at < a.length; at++) sum += (a[at] - b[at]) ** 2;
  return Math.sqrt(sum);
}
