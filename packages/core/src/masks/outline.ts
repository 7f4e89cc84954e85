import { decodeRle, forEachColumnRun } from './rle.ts';
import type { Rle } from './segmentation.ts';

/** The top or the bottom of one column's run. An outline goes clockwise from each to its `next`. */
interface Cap {
  /** Where the outline leaves it. */
  x: number;
  y: number;
  next?: Cap;
}

interface Run {
  x: number;
  top: number;
  bottom: number;
  /** The caps that the lowest stretches of its left and right sides start from. */
  left: Cap;
  right: Cap;
  /** Towards the run that stands for its connected piece. */
  parent?: Run;
}

function pieceOf(run: Run): Run {
  let root = run;
  for (; root.parent; root = root.parent) root.parent = root.parent.parent ?? root.parent;
  return root;
}

/** Makes one outline of those of two runs that touch. If they have one already, the side between them stays as a cut. */
function join(west: Run, east: Run): void {
  const [westPiece, eastPiece] = [pieceOf(west), pieceOf(east)];
  if (westPiece === eastPiece) return;
  eastPiece.parent = westPiece;
  [west.right.next, east.left.next] = [east.left.next, west.right.next];
  west.right = east.left;
}

function trace(start: Cap): number[] {
  const corners: number[] = [];
  let cap = start;
  do {
    const next = cap.next as Cap;
    if (next.y !== cap.y) corners.push(cap.x, cap.y, cap.x, next.y);
    cap = next;
  } while (cap !== start);
  return corners;
}

/**
 * One polygon, as x, y, x, y…, for each connected piece of a mask. They follow the pixels' edges, so `rasterise`
 * gives the mask back exactly. COCO's polygons have no holes, so a cut of no width joins each hole to its outline.
 */
export function maskPolygons(mask: Rle): number[][] {
  const runs: Run[] = [];
  // The first run that may touch the next one.
  let first = 0;
  forEachColumnRun(decodeRle(mask), mask.size[0], (x, top, bottom) => {
    const left: Cap = { x, y: bottom };
    left.next = { x: x + 1, y: top, next: left };
    const run: Run = { x, top, bottom, left, right: left.next, parent: undefined };
    runs.push(run);
    while (runs[first].x < x - 1 || (runs[first].x < x && runs[first].bottom <= top)) first++;
    for (let at = first; runs[at].x < x && runs[at].top < bottom; at++) join(runs[at], run);
  });
  return runs.filter(({ parent }) => !parent).map(({ left }) => trace(left));
}
