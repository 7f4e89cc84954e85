import { areaOf, type Box, type ImageSize, type Random } from '@det/core';
import type { Augmentation } from '@det/models';
import type { Sample } from '../data/dataset.ts';
import { clipBox } from '../geometry/clipping.ts';

/** A rectangle of whole pixels, which may reach outside its image. */
export interface Window extends ImageSize {
  x: number;
  y: number;
}

/** A crop must overlap some object by one of these IoUs. */
const leastOverlaps = [0, 0.1, 0.3, 0.5, 0.7, 0.9];
const cropTrials = 40;
const maxZoomOut = 4;

/** Whether a window holds a box's centre, and has an IoU of `least` or more with the box. */
function overlaps({ x, y, width, height }: Window, box: Box, least: number): boolean {
  const [across, down] = [(box.x1 + box.x2) / 2 - x, (box.y1 + box.y2) / 2 - y];
  if (across <= 0 || across >= width || down <= 0 || down >= height) return false;
  const inside = areaOf(box) * (clipBox(box, { x1: x, y1: y, x2: x + width, y2: y + height })?.share ?? 0);
  return inside >= least * (areaOf(box) + width * height - inside);
}

/** A window of `factors` times the size of `around`: inside it when they are under 1, and around it otherwise. */
function place(around: Window, factors: readonly number[], random: Random): Window {
  const [width, height] = [around.width, around.height].map((side, axis) =>
    Math.max(1, Math.round(side * factors[axis])),
  );
  const x = around.x + Math.round(random.next() * (around.width - width));
  const y = around.y + Math.round(random.next() * (around.height - height));
  return { x, y, width, height };
}

function moveEdges({ width, height }: ImageSize, jitter: number, random: Random): Window {
  const [x, y, right, bottom] = [width, height, width, height].map((side) =>
    Math.trunc(side * random.between(-jitter, jitter)),
  );
  return { x, y, width: width - x + right, height: height - y + bottom };
}

function drawCrop(field: Window, objects: Sample['objects'], random: Random): Window {
  const least = random.pick(leastOverlaps);
  for (let trial = 0; trial < cropTrials; trial++) {
    const factors = [random.between(0.3, 1), random.between(0.3, 1)];
    if (factors[0] > 2 * factors[1] || factors[1] > 2 * factors[0]) continue;
    const crop = place(field, factors, random);
    if (objects.some(({ box, crowd }) => !crowd && overlaps(crop, box, least))) return crop;
  }
  return field;
}

/** The part of an image that a training step sees, by YOLO's jitter, then SSD's zoom-out and crop. */
export function drawWindow(
  { width, height, objects }: Sample,
  { jitter, zoomOut, crop }: Augmentation,
  random: Random,
): Window {
  const whole = { x: 0, y: 0, width, height };
  const factor = random.next() < zoomOut ? random.between(1, maxZoomOut) : 1;
  const field = place(jitter > 0 ? moveEdges(whole, jitter, random) : whole, [factor, factor], random);
  return random.next() < crop ? drawCrop(field, objects, random) : field;
}
