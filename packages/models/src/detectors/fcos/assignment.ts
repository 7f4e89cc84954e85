import { arange, boxAreas, boxCentres, concat, gather, type Tensor, topK, where } from '@det/core';
import type { Targets } from '../../network/network.ts';
import { matchCrowds } from '../../parts/crowds.ts';

/** The locations of one level of a pyramid. */
export interface Locations {
  /** [1, rows, columns, 4]: a square around each, whose side is the level's `stride`. */
  squares: Tensor;
  stride: number;
}

/** A level takes the objects whose farthest edge lies this many strides away. The two outer levels have no outer bound. */
const reach = { least: 4, most: 8 };

/**
 * Gives each location the smallest object that holds it, has its centre within `radius` strides, and is in its
 * level's size range. The result is i32 [N, locations]: an index into `targets`, `NOTHING`, or `IGNORED` in a crowd.
 */
export function assignLocations(
  levels: readonly Locations[],
  targets: Pick<Targets, 'boxes' | 'labels'>,
  radius: number,
): Tensor {
  const [batch, count] = targets.labels.shape;
  const isObject = targets.labels.greaterEqual(0);
  const smallestFirst = topK(where(isObject, boxAreas(targets.boxes).neg(), -Infinity), count);
  // Padding and crowds become empty boxes, which hold no location.
  const boxes = gather(targets.boxes, smallestFirst);
  const edge = (index: number): Tensor => boxes.slice(2, index, index + 1).reshape([batch, 1, 1, count]);
  const priorities = arange(count).cast('f32').neg().add(count);

  const matches = levels.map(({ squares, stride }, level) => {
    const least = level === 0 ? 0 : reach.least * stride;
    const most = level === levels.length - 1 ? Infinity : reach.most * stride;
    // Every test is made along x and along y apart, so a pair of a location and an object costs one number.
    const [across, down] = [0, 1].map((axis) => {
      const firstLine = squares.slice(1 + axis, 0, 1);
      const at = boxCentres(firstLine).slice(3, axis, axis + 1);
      const [start, end] = [edge(axis), edge(axis + 2)];
      const [before, after] = [at.sub(start), end.sub(at)];
      const offCentre = at.sub(start.add(end).mul(0.5)).abs();
      const farthest = before.maximum(after);
      const fits = before
        .minimum(after)
        .greater(0)
        .mul(offCentre.less(radius * stride))
        .mul(farthest.less(most));
      const priority = fits.mul(priorities);
      return { priority, ifLarge: priority.mul(farthest.greater(least)) };
    });
    // An object must fit along both axes, and be large enough along either.
    const best = across.ifLarge.minimum(down.priority).maximum(down.ifLarge.minimum(across.priority)).max(3);
    // A priority of 0 leads past the last object, where `gather` gives −1.
    const objects = gather(smallestFirst, best.neg().add(count).cast('i32').reshape([batch, -1]));
    return where(objects.less(0), matchCrowds(squares.reshape([1, -1, 4]), targets), objects);
  });
  return concat(matches, 1);
}
