import type { HostTensor, Polygons } from '@det/core';
import { forEachColumnRun, toSpans } from '@det/core/internal';
import { type MaskedObject, type MaskGrid, packMasks } from '@det/models/internal';
import { polygonsOf, type VariedObject } from '../geometry/objects.ts';
import { chain, movePoints, scaling, type Transform, translation } from '../geometry/transform.ts';

/** A cell's share is counted on this many points a side. */
const samples = 4;

/** The outline is moved and only then rasterised, so a mask is as sharp after any augmentation as before it. */
function cover(parts: Polygons, toCanvas: Transform, grid: MaskGrid): Float32Array {
  const { left, top, across, down, width, height } = grid;
  const toSamples = chain(toCanvas, translation(-left, -top), scaling(across * samples, down * samples));
  const fine = { width: width * samples, height: height * samples };
  const spans = toSpans(
    parts.map((part) => movePoints(part, toSamples)),
    fine,
  );
  const shares = new Float32Array(width * height);
  forEachColumnRun(spans, fine.height, (x, from, to) => {
    const column = Math.floor(x / samples);
    for (let row = Math.floor(from / samples); row * samples < to; row++) {
      const covered = Math.min(to, (row + 1) * samples) - Math.max(from, row * samples);
      shares[row * width + column] += covered / samples ** 2;
    }
  });
  return shares;
}

function withMask({ box, crowd, source, transform }: VariedObject): MaskedObject | undefined {
  if (!source.segmentation || crowd) return undefined;
  return { box, cover: (grid) => cover(polygonsOf(source), transform, grid) };
}

/**
 * A batch's `masks` input. Each image's objects come in the order of its boxes, which are padded to `capacity`. A
 * mask is cut off at its box.
 */
export const maskArgument = (
  images: readonly { objects: readonly VariedObject[] }[],
  capacity: number,
): HostTensor =>
  packMasks(
    images.map(({ objects }) => objects.map(withMask)),
    capacity,
  );
