import type { Random } from '@det/core';

/** LIBLINEAR's problem: the least ½‖w‖² + `cost` · Σ hinge, where the bias is one more weight. */
export interface SvmOptions {
  /** C. */
  cost: number;
  /** A positive's hinge counts this many times. */
  positiveWeight: number;
  /** The constant feature that carries the bias. The larger it is, the less the bias is held back. */
  biasFeature: number;
  /** By how much an example's margin may break the conditions of the optimum. */
  tolerance: number;
}

interface Example {
  features: Float32Array;
  sign: number;
  /** The dual variable, from 0 to `limit`. */
  alpha: number;
  limit: number;
  /** With the bias feature. */
  squaredNorm: number;
  /** The margin less 1, when it was last visited. */
  slope: number;
}

/** An example whose margin is further than this from 1 seldom moves again, and is not worth its memory. */
const evictionDistance = 0.2;
/** Each round is one sweep of all examples, then sweeps of those that can still move. */
const maxRounds = 100;
const sweepsPerRound = 20;

function dot(a: Float64Array | Float32Array, b: Float32Array): number {
  let sum = 0;
  for (let at = 0; at < b.length; at++) sum += a[at] * b[at];
  return sum;
}

/** The size of the dual's projected gradient, which is 0 for every example at the optimum. */
const violationOf = (slope: number, alpha: number, limit: number): number =>
  Math.max(alpha > 0 ? slope : 0, alpha < limit ? -slope : 0);

/**
 * One linear SVM, fitted by dual coordinate descent (Hsieh et al., 2008) on a working set of examples. An example
 * that leaves the set keeps its dual variable, and so its share of the weights. The set can thus be smaller than the
 * support vectors, and offering all examples again and again still leads to the optimum.
 */
export class Svm {
  readonly weight: Float64Array;
  bias = 0;
  /** How many examples have joined since the last `solve`. */
  pending = 0;
  /** Whether it is at the optimum over its working set. */
  isSolved = true;
  readonly #working = new Map<number, Example>();
  /** The dual variables, where they are not 0, of the examples outside the set. */
  readonly #evicted = new Map<number, number>();

  constructor(
    width: number,
    readonly options: SvmOptions,
    readonly random: Random,
  ) {
    this.weight = new Float64Array(width);
  }

  /** How many examples' features it holds. */
  get size(): number {
    return this.#working.size;
  }

  /** Whether the example named `key`, of `sign` ±1 and with this `score`, is outside the set and would change it. */
  wants(key: number, sign: number, score: number): boolean {
    const violation = violationOf(sign * score - 1, this.#evicted.get(key) ?? 0, this.#limitOf(sign));
    return violation > this.options.tolerance && !this.#working.has(key);
  }

  /** Takes an example into the working set. It keeps `features`. */
  add(key: number, sign: number, features: Float32Array): void {
    const squaredNorm = dot(features, features) + this.options.biasFeature ** 2;
    const alpha = this.#evicted.get(key) ?? 0;
    this.#working.set(key, { features, sign, alpha, limit: this.#limitOf(sign), squaredNorm, slope: 0 });
    this.#evicted.delete(key);
    this.pending++;
    this.isSolved = false;
  }

  /** Moves to the optimum over the working set. Then it keeps at most `capacity` examples, those nearest the margin. */
  solve(capacity: number): void {
    // Aiming under the tolerance leaves room for the examples that were just within it.
    const aim = this.options.tolerance / 2;
    const all = [...this.#working.values()];
    for (let round = 0; round < maxRounds && !this.isSolved; round++) {
      this.isSolved = this.#sweep(all) <= aim;
      let moving = all;
      for (let sweep = 0; sweep < sweepsPerRound && !this.isSolved; sweep++) {
        moving = moving.filter(({ slope, alpha, limit }) => violationOf(slope, alpha, limit) > 0);
        if (this.#sweep(moving) <= aim) break;
      }
    }
    const nearestFirst = [...this.#working].sort(([, a], [, b]) => Math.abs(a.slope) - Math.abs(b.slope));
    for (const [rank, [key, { slope, alpha }]] of nearestFirst.entries()) {
      if (rank < capacity && Math.abs(slope) < evictionDistance) continue;
      this.#working.delete(key);
      if (alpha > 0) this.#evicted.set(key, alpha);
    }
    this.pending = 0;
  }

  #limitOf(sign: number): number {
    return this.options.cost * (sign > 0 ? this.options.positiveWeight : 1);
  }

  /** Gives each example's dual variable its best value in turn, and returns the largest violation that it met. */
  #sweep(examples: readonly Example[]): number {
    const { weight } = this;
    let largest = 0;
    for (const example of this.random.shuffle(examples)) {
      const { features, sign, alpha, limit, squaredNorm } = example;
      example.slope = sign * (dot(weight, features) + this.bias) - 1;
      largest = Math.max(largest, violationOf(example.slope, alpha, limit));
      example.alpha = Math.min(Math.max(alpha - example.slope / squaredNorm, 0), limit);
      const step = sign * (example.alpha - alpha);
      if (step === 0) continue;
      for (let at = 0; at < features.length; at++) weight[at] += step * features[at];
      this.bias += step * this.options.biasFeature ** 2;
    }
    return largest;
  }
}
