import { roundUp } from '../graph/shape.ts';

/** A block that is in use from one instruction to another, both included. */
export interface Lifetime {
  readonly bytes: number;
  readonly first: number;
  last: number;
}

const alignment = 64;

/** Gives each block an offset, so that blocks in use together do not overlap. Large blocks choose first. */
export function planArena(blocks: readonly Lifetime[]): { offsets: Map<Lifetime, number>; bytes: number } {
  const offsets = new Map<Lifetime, number>();
  const placed: { block: Lifetime; start: number; end: number }[] = [];
  let bytes = 0;
  for (const block of blocks.toSorted((a, b) => b.bytes - a.bytes)) {
    let start = 0;
    for (const other of placed) {
      if (other.start >= start + block.bytes) break;
      if (other.block.first <= block.last && block.first <= other.block.last)
        start = Math.max(start, other.end);
    }
    const end = start + roundUp(block.bytes, alignment);
    placed.splice(placed.findLastIndex((other) => other.start <= start) + 1, 0, { block, start, end });
    offsets.set(block, start);
    bytes = Math.max(bytes, end);
  }
  return { offsets, bytes };
}
