// What a quantized network knows besides its weights, which stay float32 variables.

import { storedUnder } from './formula.ts';
import { storageOf } from './sources.ts';
import { Storage } from './storage.ts';
import type { Tensor } from './tensor.ts';
import { Variable } from './variable.ts';

/** How a map's bytes stand for floats: value = (byte − zero) × step, with one of each for every channel. */
export interface Grid {
  readonly steps: Float32Array;
  readonly zeros: Float32Array;
}

/**
 * The whole numbers behind a weight [filters, …]: weight = number × its filter's scale ÷ its input channel's step.
 * Without a grid the steps are 1, and the layer multiplies as a float layer does.
 */
export interface Rounding {
  readonly bits: 8 | 16;
  readonly scales: Float32Array;
  readonly grid?: Grid;
}

interface Quantization {
  readonly roundings: ReadonlyMap<Tensor, Rounding>;
  readonly variables: readonly Tensor[];
  readonly version: number;
  /** `Storage.changes` when the version was last found to hold. */
  checkedAt?: number;
}

const quantizations = new WeakMap<Tensor, Quantization>();

let hasQuantized = false;

/** Until this process quantizes a network or loads one that is, no graph needs searching for roundings. */
export const mayBeQuantized = (): boolean => hasQuantized;

const versionOf = (variables: readonly Tensor[]): number =>
  variables.reduce((sum, variable) => sum + (storageOf(variable)?.version ?? 0), 0);

/** Marks a network as quantized, until one of its `variables` changes: its grids would then no longer fit. */
export function setRoundings(variables: readonly Tensor[], roundings: ReadonlyMap<Tensor, Rounding>): void {
  hasQuantized = true;
  const quantization = { roundings, variables, version: versionOf(variables) };
  for (const variable of variables) quantizations.set(variable, quantization);
}

function quantizationOf(variable: Tensor): Quantization | undefined {
  const found = quantizations.get(variable);
  if (!found || found.checkedAt === Storage.changes) return found;
  found.checkedAt = Storage.changes;
  if (found.version === versionOf(found.variables)) return found;
  for (const other of found.variables) if (quantizations.get(other) === found) quantizations.delete(other);
  return undefined;
}

/** Whether a weight's layer runs in 8 bits, or may come to: a network that is being calibrated has no roundings yet. */
export function mayHaveGrid(weight: Tensor): boolean {
  const roundings = quantizationOf(weight)?.roundings;
  return roundings?.size === 0 || roundings?.get(weight)?.grid !== undefined;
}

export const roundingOf = (variable: Tensor): Rounding | undefined =>
  quantizationOf(variable)?.roundings.get(variable);

/** Gives a test of whether the networks under `roots` are still quantized as they are now, or still not. */
export function watchQuantization(roots: readonly Tensor[]): () => boolean {
  if (roots.length > 0 && !hasQuantized) return () => !hasQuantized;
  const weights = storedUnder(roots).filter((node) => node instanceof Variable);
  const oneOfEach = new Map(weights.map((weight) => [quantizations.get(weight), weight]));
  const witnesses = [...oneOfEach.values()].map((weight) => [quantizationOf(weight), weight] as const);
  return () => witnesses.every(([seen, weight]) => quantizationOf(weight) === seen);
}
