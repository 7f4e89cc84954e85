import { type EngineOptions, resolveTarget } from '@det/core';
import { findLaunch } from '@det/core/internal';
import type { LabelledImage } from '../network/network.ts';
import type { Blueprint } from './importer.ts';

const defaultSize = 640;
const sizeStep = 64;
/** All but this `share` of the objects should span this many `pixels`, below which COCO calls an object small. */
const small = { share: 0.05, pixels: 32 };
/** A size above the model's own must leave time for this many `epochs`, and for this many `images` in all. */
const leastRun = { epochs: 15, images: 5000 };
/** A thread's images a second at the model's own size: between those of a Zen 3 and a Zen 5. */
const threadSpeed = 12;
/** Batches of four keep no more threads busy, and a GPU is about as fast as these. */
const mostThreads = 24;

/** Roughly how many images a run of `minutes` learns from at the model's own size. */
export function imagesIn(minutes: number, engine: EngineOptions): number {
  const { device, threads } = resolveTarget(engine);
  // Ranks must agree on the size, so each counts as one thread, whatever its machine has.
  const busy = device === 'cuda' ? mostThreads : (findLaunch()?.size ?? threads);
  return 60 * minutes * threadSpeed * Math.min(busy, mostThreads);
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
  const needed = small.pixels / sides[Math.floor(small.share * sides.length)];
  const photoSides = Float64Array.from(samples, ({ width, height }) => Math.max(width, height)).sort();
  const affordable = size * Math.sqrt(images / Math.max(leastRun.epochs * samples.length, leastRun.images));
  const reach = Math.min(sizes.most, affordable, photoSides[samples.length >> 1]);
  const most = Math.max(size, sizeStep * Math.floor(reach / sizeStep));
  return Math.min(most, Math.max(sizes.least, sizeStep * Math.ceil(needed / sizeStep)));
}
