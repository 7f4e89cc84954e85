import { areaOf, type Box, type ImageSize, type Random } from '@det/core';
import type { Augmentation } from '@det/models';
import type { Sample } from '../data/dataset.ts';
import { chain, rotation, scaling, shearing, type Transform, translation } from '../geometry/transform.ts';
import { shrinkInto } from './canvases.ts';
import { drawColour } from './colour.ts';
import { drawWindow, type Window } from './window.ts';

/** One sample's part in an image. */
export interface Piece {
  sample: Sample;
  /** From the sample's pixels to the canvas's. */
  transform: Transform;
  /** Where on the canvas it shows, in whole pixels. */
  cell: Box;
  /** Its share of a blend. */
  weight: number;
  /** For each channel, the factors of red, green and blue, and an offset. */
  colour: number[];
}

/** An image as one step sees it: a frame of this size at the canvas's top left, which pieces fill. */
export interface Composition extends ImageSize {
  pieces: Piece[];
}

/** What the draws for one image depend on. */
export interface Draw {
  augmentation: Augmentation;
  canvas: ImageSize;
  /** The usual size of an image, or of a window of it, once resized. */
  sizeOf(window: ImageSize): ImageSize;
  /** The samples that mosaic and mixup may add. With none, they are off. */
  partners: readonly Sample[];
  random: Random;
}

/** The most pieces in one image. */
export const piecesPerImage = ({ mosaic, mixup }: Augmentation): number =>
  (mosaic > 0 ? 4 : 1) * (mixup > 0 ? 2 : 1);

type Cell = Box & { isQuarter?: boolean };

/** A partner of another shape is enlarged to fill its cell, but by no more than this. */
const maxCover = 2;

/** Shows a window of a sample in a cell, at a size that just fills it or, in a mosaic, anything up to its usual one. */
function drawPiece(sample: Sample, window: Window, cell: Cell, weight: number, draw: Draw): Piece {
  const { augmentation, random } = draw;
  const { flip, flipVertical, zoom, rotate, shear, translate } = augmentation;
  const usual = draw.sizeOf(window);
  const [room, headroom] = [cell.x2 - cell.x1, cell.y2 - cell.y1];
  const cover = Math.min(Math.max(room / usual.width, headroom / usual.height), maxCover);
  const factor = random.between(cover, Math.max(cover, cell.isQuarter ? 1 : 0)) * random.between(...zoom);
  const [width, height] = [usual.width * factor, usual.height * factor];
  const sign = (chance: number): number => (random.next() < chance ? -1 : 1);
  const angle = (degrees: number): number => (random.between(-degrees, degrees) * Math.PI) / 180;
  // A larger image shows any part of itself, and a smaller one lies anywhere in the cell.
  const centre = (side: number, extent: number): number =>
    side / 2 + random.between(-0.5, 0.5) * (side - extent) + random.between(-translate, translate) * side;
  const transform = chain(
    translation(-window.x - window.width / 2, -window.y - window.height / 2),
    scaling((sign(flip) * width) / window.width, (sign(flipVertical) * height) / window.height),
    shearing(angle(shear), angle(shear)),
    rotation(angle(rotate)),
    translation(cell.x1 + centre(room, width), cell.y1 + centre(headroom, height)),
  );
  return { sample, transform, cell, weight, colour: drawColour(augmentation, random) };
}

/** Four cells that meet somewhere in the frame's middle half, in random order. */
function drawQuarters({ width, height }: ImageSize, random: Random): Cell[] {
  const [columns, rows] = [width, height].map((side) => {
    const seam = Math.round(side * random.between(0.25, 0.75));
    return [0, seam, side];
  });
  const cells = [0, 1].flatMap((row) =>
    [0, 1].map((column) => ({
      x1: columns[column],
      y1: rows[row],
      x2: columns[column + 1],
      y2: rows[row + 1],
      isQuarter: true,
    })),
  );
  return random.shuffle(cells.filter((cell) => areaOf(cell) > 0));
}

/** Draws everything about one image of a batch. It needs no pixels. */
export function compose(sample: Sample, draw: Draw): Composition {
  const { augmentation, partners, random } = draw;
  // An image that is labelled as a whole would no longer be of its class.
  const mixes = (chance: number): boolean =>
    random.next() < chance && partners.length > 0 && sample.imageClass === undefined;
  const windowOf = (shown: Sample): Window => drawWindow(shown, augmentation, random);
  const [window, isMosaic] = [windowOf(sample), mixes(augmentation.mosaic)];
  const frame = shrinkInto(draw.sizeOf(isMosaic ? sample : window), draw.canvas);
  const cellsOf = (split: boolean): Cell[] =>
    split ? drawQuarters(frame, random) : [{ x1: 0, y1: 0, x2: frame.width, y2: frame.height }];
  const fill = (cells: readonly Cell[], weight: number): Piece[] =>
    cells.map((cell) => {
      const partner = random.pick(partners);
      return drawPiece(partner, windowOf(partner), cell, weight, draw);
    });

  // Near a half, since every object of both images keeps its full weight in the loss.
  const weight = mixes(augmentation.mixup) ? random.between(0.4, 0.6) : 1;
  const [own, ...others] = cellsOf(isMosaic);
  const pieces = [drawPiece(sample, window, own, weight, draw), ...fill(others, weight)];
  if (weight < 1) pieces.push(...fill(cellsOf(mixes(augmentation.mosaic)), 1 - weight));
  return { ...frame, pieces };
}
