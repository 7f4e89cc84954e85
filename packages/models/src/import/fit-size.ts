import { type EngineOptions, resolveTarget } from '@det/core';
import { findLaunch } from '@det/core/internal';
import type { LabelledImage } from '../network/network.ts';
import type { Blueprint } from './importer.ts';

const defaultSize = 640;
const sizeStep = 64;
/** This share of the objects, the smallest, has no say in the size. */
const smallestShare = 0.05;
/** The size falls while objects span `ample` pixels, which COCO no longer calls small. It rises until they span `least`. */
const span = { ample: 32, least: 16 };
/** A size above the model's own must leave time for this many `epochs`, and for this many `images` in all. */
const leastRun = { epochs: 15, images: 5000 };
/** A cautious count of a thread's images a second, at the model's own size and on this `backbone`. */
const speeds = {
  backbone: 'resnet18',
  byPath: { cuda: 12, avx512: 12, avx2: 6 } as Record<string, number>,
  other: 3,
};
/** Assumed, not measured: batches of four keep no more threads busy, and a GPU is as fast as these. */
const mostThreads = 24;

/** Roughly how many images a run of `minutes` learns from at the model's own size, or 0 where that is not known. */
export function imagesIn(
  minutes: number,
  { config }: Pick<Blueprint, 'config'>,
  engine: EngineOptions,
): number {
  if ((config as { backbone?: unknown }).backbone !== speeds.backbone) return 0;
  const { device, path, threads } = resolveTarget(engine);
  // Ranks must agree on the size, so each counts as one thread, whatever its machine has.
  const busy = device === 'cuda' ? mostThreads : (findLaunch()?.size ?? threads);
  return 60 * minutes * (speeds.byPath[path] ?? speeds.other) * Math.min(busy, mostThreads);
}

/**
 * The least of a model's `sizes` that leaves the objects of `samples` large enough. It passes the model's own size only
 * as far as the photos have pixels, and as a run of `images` at its own size can pay for.
 */
export function fitSize(
  { size = defaultSize, sizes }: Pick<Blueprint, 'size' | 'sizes'>,
  samples: readonly LabelledImage[] = [],
  images = 0,
): number {
  if (!sizes) return size;
  const sides = Float64Array.from(
    samples.flatMap(({ width, height, objects }) =>
      objects.flatMap(({ box: { x1, y1, x2, y2 }, crowd }) =>
        crowd ? [] : Math.sqrt((x2 - x1) * (y2 - y1)) / Math.max(width, height),
      ),
    ),
  ).sort();
  if (sides.length === 0) return size;
  const sizeFor = (pixels: number): number =>
    sizeStep * Math.ceil(pixels / sides[Math.floor(smallestShare * sides.length)] / sizeStep);
  if (sizeFor(span.ample) <= size) return Math.max(sizes.least, sizeFor(span.ample));
  const photoSides = Float64Array.from(samples, ({ width, height }) => Math.max(width, height)).sort();
  const affordable = size * Math.sqrt(images / Math.max(leastRun.epochs * samples.length, leastRun.images));
  const most = Math.min(sizes.most, sizeFor(span.least), affordable, photoSides[samples.length >> 1]);
  return Math.max(size, sizeStep * Math.floor(most / sizeStep));
}
