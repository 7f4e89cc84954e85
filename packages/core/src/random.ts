/** MurmurHash3's 32-bit finaliser. */
function mix(x: number): number {
  const a = Math.imul(x ^ (x >>> 16), 0x85ebca6b);
  const b = Math.imul(a ^ (a >>> 13), 0xc2b2ae35);
  return b ^ (b >>> 16);
}

/** A signed 32-bit seed that depends on each key and on their order. */
export function seedOf(...keys: readonly (number | string)[]): number {
  let seed = 0;
  for (const key of keys) {
    for (const byte of Buffer.from(`${key}\0`)) seed = mix(seed + byte + 1);
  }
  return seed;
}

/** A repeatable stream of random numbers. Streams with different keys are independent. */
export class Random {
  readonly #key: number;
  #drawn = 0;

  constructor(...keys: readonly (number | string)[]) {
    this.#key = seedOf(...keys);
  }

  /** Uniform in [0, 1). */
  next(): number {
    return (mix(mix(this.#drawn++) ^ this.#key) >>> 0) / 2 ** 32;
  }

  between(low: number, high: number): number {
    return low + this.next() * (high - low);
  }

  pick<T>(items: readonly T[]): T {
    return items[Math.floor(this.next() * items.length)];
  }

  /** A copy of `items` in random order. */
  shuffle<T>(items: readonly T[]): T[] {
    const shuffled = [...items];
    for (let last = shuffled.length - 1; last > 0; last--) {
      const other = Math.floor(this.next() * (last + 1));
      [shuffled[last], shuffled[other]] = [shuffled[other], shuffled[last]];
    }
    return shuffled;
  }
}
