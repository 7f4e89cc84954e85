import { endianness } from 'node:os';

/**
 * Stably sorts the indices in `order` by `keys[index]`, each key in [0, keyCount).
 * The indices with key k end up in `sorted[starts[k] .. starts[k + 1])`.
 */
export function sortByKey(
  order: Int32Array,
  keys: Int32Array,
  keyCount: number,
): { sorted: Int32Array; starts: Int32Array } {
  const starts = new Int32Array(keyCount + 1);
  for (let index = 0; index < keys.length; index++) starts[keys[index] + 1]++;
  for (let key = 0; key < keyCount; key++) starts[key + 1] += starts[key];
  const next = starts.slice();
  const sorted = new Int32Array(order.length);
  for (let place = 0; place < order.length; place++) sorted[next[keys[order[place]]]++] = order[place];
  return { sorted, starts };
}

/** Few enough buckets that the places being written stay in the cache. */
const DIGIT_BITS = 11;
const DIGIT_MASK = 2 ** DIGIT_BITS - 1;
/** Where a float64's two words lie in memory. */
const [LOW, HIGH] = endianness() === 'LE' ? [0, 1] : [1, 0];

/** Stably moves rows of three words by one digit of their first two. Gives false, and moves none, if all share it. */
function distribute(from: Int32Array, to: Int32Array, word: number, shift: number): boolean {
  const next = new Int32Array(DIGIT_MASK + 2);
  for (let at = word; at < from.length; at += 3) next[((from[at] >>> shift) & DIGIT_MASK) + 1] += 3;
  if (next.includes(from.length)) return false;
  for (let digit = 0; digit < DIGIT_MASK; digit++) next[digit + 1] += next[digit];
  for (let at = 0; at < from.length; at += 3) {
    const digit = (from[at + word] >>> shift) & DIGIT_MASK;
    const place = next[digit];
    next[digit] = place + 3;
    to[place] = from[at];
    to[place + 1] = from[at + 1];
    to[place + 2] = from[at + 2];
  }
  return true;
}

/** The indices of `scores` from the highest score to the lowest; equal scores keep their order. */
export function orderByScore(scores: Float64Array): Int32Array {
  const bits = new Int32Array(scores.buffer, scores.byteOffset, 2 * scores.length);
  // Each key travels with its index, so that every pass reads in order.
  let [rows, spare] = [new Int32Array(3 * scores.length), new Int32Array(3 * scores.length)];
  for (let index = 0; index < scores.length; index++) {
    // The bits of a float rise with its magnitude, so those of a positive one are inverted. −0 counts as 0.
    const isNegative = scores[index] < 0;
    rows[3 * index] = isNegative ? bits[2 * index + LOW] : ~bits[2 * index + LOW];
    rows[3 * index + 1] = isNegative ? bits[2 * index + HIGH] : ~bits[2 * index + HIGH] & 0x7fffffff;
    rows[3 * index + 2] = index;
  }
  for (const word of [0, 1]) {
    for (let shift = 0; shift < 32; shift += DIGIT_BITS) {
      if (distribute(rows, spare, word, shift)) [rows, spare] = [spare, rows];
    }
  }
  const order = new Int32Array(scores.length);
  for (let place = 0; place < order.length; place++) order[place] = rows[3 * place + 2];
  return order;
}
