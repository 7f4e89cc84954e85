import { roundUp } from '../graph/shape.ts';

/** A block that is in use from one instruction to another, both included. */
export interface Lifetime {
  readonly bytes: number;
  readonly first: number;
  last: number;
}

export interface Arena {
  readonly offsets: Map<Lifetime, number>;
  readonly bytes: number;
}

const alignment = 64;

const overlap = (a: Lifetime, b: Lifetime): boolean => a.first <= b.last && b.first <= a.last;
const largestFirst = (blocks: readonly Lifetime[]): Lifetime[] =>
  blocks.toSorted((a, b) => b.bytes - a.bytes);

/** Gives each block an offset, so that blocks in use together do not overlap. Large blocks choose first. */
export function planArena(blocks: readonly Lifetime[]): Arena {
  const offsets = new Map<Lifetime, number>();
  const placed: { block: Lifetime; start: number; end: number }[] = [];
  let bytes = 0;
  for (const block of largestFirst(blocks)) {
    let start = 0;
    for (const other of placed) {
      if (other.start >= start + block.bytes) break;
      if (overlap(block, other.block)) start = Math.max(start, other.end);
    }
    const end = start + roundUp(block.bytes, alignment);
    placed.splice(placed.findLastIndex((other) => other.start <= start) + 1, 0, { block, start, end });
    offsets.set(block, start);
    bytes = Math.max(bytes, end);
  }
  return { offsets, bytes };
}

/** Blocks that follow each other in one place share their middle. */
function planCentred(blocks: readonly Lifetime[]): Arena {
  const offsets = new Map<Lifetime, number>();
  const slots: { start: number; blocks: Lifetime[] }[] = [];
  let bytes = 0;
  for (const block of largestFirst(blocks)) {
    let slot = slots.find((slot) => !slot.blocks.some((other) => overlap(block, other)));
    if (!slot) {
      slot = { start: bytes, blocks: [] };
      slots.push(slot);
      bytes += roundUp(block.bytes, alignment);
    }
    slot.blocks.push(block);
    offsets.set(
      block,
      slot.start + Math.floor((slot.blocks[0].bytes - block.bytes) / 2 / alignment) * alignment,
    );
  }
  return { offsets, bytes };
}

/** What centring may add to an arena. */
const spareBytes = 32 * 2 ** 20;

/**
 * For several CPU threads, each of which takes the same part of every map. With centred blocks, a core writes where it
 * has worked before, and need not take that memory from another's cache. Between cores that share no cache, that
 * would add a third to a small model's time.
 */
export function planSharedArena(blocks: readonly Lifetime[]): Arena {
  const [packed, centred] = [planArena(blocks), planCentred(blocks)];
  return centred.bytes <= packed.bytes + spareBytes ? centred : packed;
}
