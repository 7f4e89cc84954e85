import type { Polygons } from '@det/core';
import type { LabelledObject } from '../data/dataset.ts';
import { boxOutline } from '../data/segmentation.ts';
import { clipBox, clipOutline, type VisiblePart } from '../geometry/clipping.ts';
import { polygonsOf, type VariedObject } from '../geometry/objects.ts';
import { isUpright, moveBox, movePoints } from '../geometry/transform.ts';
import type { Piece } from './pieces.ts';

/** What rounding may take from a share, or leave of a box that only touches a cell. */
const rounding = 1e-6;

/** A crowd is ignored over its whole box, so its outline plays no part. */
function outlineOf(object: LabelledObject): Polygons {
  const parts = object.crowd ? [] : polygonsOf(object);
  return parts.length > 0 ? parts : [boxOutline(object.box)];
}

function visiblePart(object: LabelledObject, { transform, cell }: Piece): VisiblePart | undefined {
  const around = clipBox(moveBox(object.box, transform), cell);
  // While nothing turns or cuts it, the label's own box stands, even where its outline would give another.
  if (!around || (isUpright(transform) && around.share > 1 - rounding)) return around;
  const parts = outlineOf(object).map((part) => movePoints(part, transform));
  return clipOutline(parts, cell);
}

/** The objects that show in a piece. One with less than `minVisible` of its area there is a region to ignore. */
export function moveObjects(piece: Piece, minVisible: number): VariedObject[] {
  const { sample, transform, cell } = piece;
  if (sample.imageClass !== undefined) return [];
  return sample.objects.flatMap((source) => {
    const part = visiblePart(source, piece);
    if (!part || part.share < rounding) return [];
    const crowd = source.crowd || part.share < minVisible - rounding;
    return { box: part.box, classId: source.classId, crowd, source, sample, transform, cell };
  });
}

/**
 * The first `count` proposals that show, as x1, y1, x2, y2 on the canvas. `lists` has those of each piece's sample,
 * best first, and the pieces take turns.
 */
export function moveProposals(
  pieces: readonly Piece[],
  lists: readonly Float32Array[],
  count: number,
): Float32Array {
  const moved: number[] = [];
  const longest = Math.max(...lists.map(({ length }) => length));
  for (let at = 0; at < longest && moved.length < 4 * count; at += 4) {
    pieces.forEach(({ transform, cell }, index) => {
      const list = lists[index];
      if (at >= list.length) return;
      const whole = { x1: list[at], y1: list[at + 1], x2: list[at + 2], y2: list[at + 3] };
      const part = clipBox(moveBox(whole, transform), cell);
      if (part && part.share >= rounding) moved.push(part.box.x1, part.box.y1, part.box.x2, part.box.y2);
    });
  }
  return new Float32Array(moved).subarray(0, 4 * count);
}
