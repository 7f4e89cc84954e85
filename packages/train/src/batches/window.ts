import type { Box, ImageSize, Random } from '@det/core';
import type { Augmentation } from '@det/models';

/** A rectangle of whole pixels, which may reach outside its image. */
export interface Window extends ImageSize {
  x: number;
  y: number;
}

/** A crop must overlap some object by one of these IoUs. */
const leastOverlaps = [0, 0.1, 0.3, 0.5, 0.7, 0.9];
const cropTrials = 40;
const maxZoomOut = 4;

const areaOf = ({ x1, y1, x2, y2 }: Box): number => Math.max(0, x2 - x1) * Math.max(0, y2 - y1);

/** The part of `box` inside a window, if there is any, measured from the window's corner. */
export function clipToWindow(box: Box, { x, y, width, height }: Window): Box | undefined {
  const inside = {
    x1: Math.max(box.x1 - x, 0),
    y1: Math.max(box.y1 - y, 0),
    x2: Math.min(box.x2 - x, width),
    y2: Math.min(box.y2 - y, height),
  };
  return areaOf(inside) > 0 ? inside : undefined;
}

/** Like `clipToWindow`, but only if the window holds the box's centre. */
export function boxInWindow(box: Box, window: Window): Box | undefined {
  const [x, y] = [(box.x1 + box.x2) / 2 - window.x, (box.y1 + box.y2) / 2 - window.y];
  return x > 0 && x < window.width && y > 0 && y < window.height ? clipToWindow(box, window) : undefined;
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

function drawCrop(field: Window, boxes: readonly Box[], random: Random): Window {
  const least = random.pick(leastOverlaps);
  for (let trial = 0; trial < cropTrials; trial++) {
    const factors = [random.between(0.3, 1), random.between(0.3, 1)];
    if (factors[0] > 2 * factors[1] || factors[1] > 2 * factors[0]) continue;
    const crop = place(field, factors, random);
    const overlapsEnough = (box: Box): boolean => {
      const inside = boxInWindow(box, crop);
      return (
        inside !== undefined &&
        areaOf(inside) >= least * (areaOf(box) + crop.width * crop.height - areaOf(inside))
      );
    };
    if (boxes.some(overlapsEnough)) return crop;
  }
  return field;
}

/** The part of an image that a training step sees, by YOLO's jitter, then SSD's zoom-out and crop. */
export function drawWindow(
  { width, height }: ImageSize,
  boxes: readonly Box[],
  { jitter, zoomOut, crop }: Augmentation,
  random: Random,
): Window {
  const whole = { x: 0, y: 0, width, height };
  const factor = random.next() < zoomOut ? random.between(1, maxZoomOut) : 1;
  const field = place(jitter > 0 ? moveEdges(whole, jitter, random) : whole, [factor, factor], random);
  return random.next() < crop ? drawCrop(field, boxes, random) : field;
}
