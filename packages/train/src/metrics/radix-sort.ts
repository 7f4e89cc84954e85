import { endianness } from 'node:os';

/** The indices 0 to `length` − 1. */
export function identityOrder(length: number): Int32Array {
  const order = new Int32Array(length);
  for (let index = 0; index < length; index++) order[index] = index;
  return order;
}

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

const DIGIT_MASK = 0xffff;
/** Where a float64's four 16-bit digits lie in memory, least significant first. */
const DIGITS = endianness() === 'LE' ? [0, 1, 2, 3] : [3, 2, 1, 0];

/** The indices of `scores` from the highest score to the lowest; equal scores keep their order. */
export function orderByScore(scores: Float64Array): Int32Array {
  // Adding zero turns −0 into 0, so that equal scores have equal bits.
  const digits = new Uint16Array(scores.map((score) => score + 0).buffer);
  const keys = new Int32Array(scores.length);
  let order = identityOrder(scores.length);
  for (const digit of DIGITS) {
    // The bits of a float rise with its magnitude, so those of a positive one are inverted, except the sign.
    const inverted = digit === DIGITS[3] ? DIGIT_MASK >> 1 : DIGIT_MASK;
    for (let index = 0; index < keys.length; index++) {
      keys[index] = digits[4 * index + digit] ^ (scores[index] < 0 ? 0 : inverted);
    }
    order = sortByKey(order, keys, DIGIT_MASK + 1).sorted;
  }
  return order;
}
