/** A row is a key from `keyOf`, then two words that travel with it. */
export const ROW = 3;

const float = new Float32Array(1);
const bits = new Int32Array(float.buffer);

/** As an unsigned number, it falls as the score rises. Scores that are one float32 share a key. */
export function keyOf(score: number): number {
  // −0 counts as 0. The bits of a float rise with its magnitude, so those of a positive one are inverted.
  float[0] = score + 0;
  return float[0] < 0 ? bits[0] : ~bits[0] & 0x7fffffff;
}

/** Few enough buckets that the places being written stay in the cache. */
const DIGIT_BITS = 8;
const DIGIT_MASK = 2 ** DIGIT_BITS - 1;
const next = new Int32Array(DIGIT_MASK + 2);

/** Stably moves rows by one digit of their keys. */
function distribute(from: Int32Array, to: Int32Array, shift: number): void {
  next.fill(0);
  for (let at = 0; at < from.length; at += ROW) next[((from[at] >>> shift) & DIGIT_MASK) + 1] += ROW;
  for (let digit = 0; digit < DIGIT_MASK; digit++) next[digit + 1] += next[digit];
  for (let at = 0; at < from.length; at += ROW) {
    const digit = (from[at] >>> shift) & DIGIT_MASK;
    const place = next[digit];
    next[digit] = place + ROW;
    to[place] = from[at];
    to[place + 1] = from[at + 1];
    to[place + 2] = from[at + 2];
  }
}

/** Orders rows that share a key by their exact scores. */
function settleTies(rows: Int32Array, scoreOf: (index: number) => number): void {
  const scores = Float64Array.from({ length: rows.length / ROW }, (_, row) => scoreOf(rows[ROW * row + 1]));
  const before = rows.slice();
  [...scores.keys()]
    .sort((a, b) => scores[b] - scores[a])
    .forEach((from, to) => {
      rows.set(before.subarray(ROW * from, ROW * (from + 1)), ROW * to);
    });
}

/**
 * Sorts rows in place, from the highest score to the lowest. Equal scores keep their order. `scoreOf` gives the score of
 * a row's second word, and `spare` is at least as long as `rows`.
 */
export function sortByScore(rows: Int32Array, spare: Int32Array, scoreOf: (index: number) => number): void {
  const other = spare.subarray(0, rows.length);
  for (let shift = 0; shift < 32; shift += 2 * DIGIT_BITS) {
    distribute(rows, other, shift);
    distribute(other, rows, shift + DIGIT_BITS);
  }
  for (let start = 0, end = ROW; start < rows.length; start = end, end += ROW) {
    while (end < rows.length && rows[end] === rows[start]) end += ROW;
    if (end - start === ROW) continue;
    const first = scoreOf(rows[start + 1]);
    let differing = 0;
    for (let at = start + ROW; at < end; at += ROW) differing |= +(scoreOf(rows[at + 1]) !== first);
    if (differing) settleTies(rows.subarray(start, end), scoreOf);
  }
}
