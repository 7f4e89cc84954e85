import { type Arguments, IGNORED, type ImageSize, NOTHING, type Pixels, type Tensor } from '@det/core';
import type { Targets } from '@det/models';
import { type ImageInputs, imageArguments } from '@det/models/internal';
import type { VariedObject } from '../geometry/objects.ts';
import { chain, invert, scaling } from '../geometry/transform.ts';
import type { Piece } from './pieces.ts';

/** An image as one step sees it: a frame of this size, at the top left of the canvas. */
export interface VariedImage extends ImageSize {
  pieces: (Piece & { pixels: Pixels })[];
  objects: VariedObject[];
  /** x1, y1, x2, y2 of each, in pixels of the canvas, best first. */
  proposals: Float32Array;
}

export type VariedInputs = ImageInputs & { variations: Tensor };

/** The length of a row of `prepareImages`' variations. */
const rowLength = 25;
const noBytes = new Uint8Array(0);

function variationOf({ sample, pixels, transform, cell, weight, colour }: VariedImage['pieces'][number]) {
  const toPixels = chain(
    invert(transform),
    scaling(pixels.width / sample.width, pixels.height / sample.height),
  );
  return [pixels.width, pixels.height, ...toPixels, cell.x1, cell.y1, cell.x2, cell.y2, weight, ...colour];
}

/** Each image gets room for `pieces`, so that mosaics and plain images share a program. It borrows the pixels. */
export function variedArguments(
  images: readonly VariedImage[],
  pieces: number,
  proposalRows = 0,
): Arguments<VariedInputs> {
  const rows = images.flatMap((image) => Array.from({ length: pieces }, (_, at) => image.pieces.at(at)));
  const data = new Float32Array(rows.length * rowLength);
  rows.forEach((piece, row) => {
    if (piece) data.set(variationOf(piece), row * rowLength);
  });
  const placed = images.map((image) => ({ ...image, pixels: image.pieces[0].pixels }));
  return {
    ...imageArguments(placed, proposalRows),
    images: rows.map((piece) => ({ bytes: piece?.pixels.data ?? noBytes })),
    variations: { shape: [images.length, pieces, rowLength], data },
  };
}

/** Each image's objects, padded to `capacity`. */
export function objectArguments(
  images: readonly VariedImage[],
  capacity: number,
): Arguments<Pick<Targets, 'boxes' | 'labels'>> {
  const shape = [images.length, capacity];
  const labels = new Int32Array(images.length * capacity).fill(NOTHING);
  const boxes = new Float32Array(4 * labels.length);
  images.forEach(({ objects }, index) => {
    objects.forEach(({ box, classId, crowd }, position) => {
      const row = index * capacity + position;
      boxes.set([box.x1, box.y1, box.x2, box.y2], 4 * row);
      labels[row] = crowd ? IGNORED : classId;
    });
  });
  return { boxes: { shape: [...shape, 4], data: boxes }, labels: { shape, data: labels } };
}
