import type { Variable } from '@det/core';
import { type Rounding, setRoundings } from '@det/core/internal';
import type { Detector } from '../inference/detector.ts';
import { observeInputs } from './ranges.ts';
import { type Rounded, roundForGrid, roundPlainly } from './round.ts';
import { measureNoise } from './sensitivity.ts';
import type { Photo } from './trial.ts';

/** A backward pass costs several detections, and these rank the layers well enough. */
const sensitivityPhotos = 16;

/** A weight whose sensitivity is not known gets 8 bits only if it has so many values, and so costs room. */
const leastForBytes = 2 ** 14;

/** A layer that can run in 8 bits. */
interface Candidate {
  readonly weight: Variable;
  readonly rounded: Rounded;
  /** The mean square of the error that it adds to a detection's score. */
  readonly noise: number;
  /** Its share of the multiplications and of the weights. */
  readonly gain: number;
}

const sum = (values: readonly number[]): number => values.reduce((total, value) => total + value, 0);

/** What some photos tell about a detector's layers, and its weights as they were. */
export class Calibration {
  private constructor(
    private readonly variables: readonly Variable[],
    private readonly originals: ReadonlyMap<Variable, Float32Array>,
    /** Those that add the least noise for their gain come first. */
    private readonly candidates: readonly Candidate[],
  ) {}

  static async of(
    detector: Detector,
    photos: readonly Photo[],
    onProgress: (progress: { done: number; total: number }) => void,
  ): Promise<Calibration> {
    const variables = [...detector.network.variables().values()];
    const few = photos.slice(0, sensitivityPhotos);
    let done = 0;
    const onPhoto = (): void => onProgress({ done: ++done, total: photos.length + few.length });
    const originals = new Map<Variable, Float32Array>();
    for (const variable of variables)
      if (variable.shape.length > 1) originals.set(variable, await variable.data());

    setRoundings(variables, new Map());
    const inputs = await observeInputs(detector, photos, onPhoto);
    const rounded = new Map<Variable, Rounded>();
    for (const [weight, input] of inputs) {
      if (input)
        rounded.set(weight, roundForGrid(originals.get(weight) as Float32Array, weight.shape[0], input));
    }
    const noises = await measureNoise(detector, few, rounded, onPhoto);
    const productsOf = (weight: Variable): number => inputs.get(weight)?.products ?? 0;
    const weights = [...rounded.keys()];
    const [products, size] = [sum(weights.map(productsOf)), sum(weights.map(({ size }) => size))];
    const candidates = [...rounded]
      .map(([weight, rounded]) => ({
        weight,
        rounded,
        noise: noises.get(weight) as number,
        gain: productsOf(weight) / products + weight.size / size,
      }))
      .filter(({ noise }) => Number.isFinite(noise))
      .sort((a, b) => a.noise / a.gain - b.noise / b.gain);
    return new Calibration(variables, originals, candidates);
  }

  /** How many layers can run in 8 bits. */
  get layers(): number {
    return this.candidates.length;
  }

  /** The most layers that together move a score by no more than `error`, as a root mean square. */
  layersWithin(error: number): number {
    let noise = 0;
    return this.candidates.filter((candidate) => {
      noise += candidate.noise;
      return noise <= error ** 2;
    }).length;
  }

  /** Quantizes the detector, with this many of its least sensitive layers in 8 bits and the others in 16. */
  async apply(layers: number): Promise<void> {
    const chosen = new Map(this.candidates.slice(0, layers).map(({ weight, rounded }) => [weight, rounded]));
    const sensitive = new Set(this.candidates.slice(layers).map(({ weight }) => weight));
    const roundings = new Map<Variable, Rounding>();
    for (const [weight, original] of this.originals) {
      const bits = sensitive.has(weight) || weight.size < leastForBytes ? 16 : 8;
      const { rounding, values } = chosen.get(weight) ?? roundPlainly(original, weight.shape[0], bits);
      await weight.set(values);
      roundings.set(weight, rounding);
    }
    setRoundings(this.variables, roundings);
  }

  /** Gives the detector its weights back. */
  async undo(): Promise<void> {
    for (const [weight, original] of this.originals) await weight.set(original);
  }
}
