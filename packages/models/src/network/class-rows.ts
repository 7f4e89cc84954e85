import { type Module, Variable } from '@det/core';

/**
 * How a variable's rows, along its first axis, belong to classes. They come in equal groups, such as one an anchor.
 * Unless it is declared otherwise, a group has some shared rows, such as the background's, and then one for each class.
 */
export interface ClassRows {
  /** The rows of one class in a group. */
  width?: number;
  /** Whether the shared rows all follow the last group. */
  sharedLast?: boolean;
}

const declared = new WeakMap<Variable, ClassRows>();

/** Marks a layer that has another layout than the usual, so that `withClasses` can move its rows. */
export function declareClassRows<Layer extends Module | Variable>(layer: Layer, rows: ClassRows): Layer {
  const variables = layer instanceof Variable ? [layer] : layer.variables().values();
  for (const variable of variables) declared.set(variable, rows);
  return layer;
}

/** What changes between two networks of one architecture. */
export interface ClassChange {
  oldCount: number;
  /** For each new class, the old one that it takes over from, or −1. */
  sources: readonly number[];
}

/**
 * Copies what carries over from `old`, the values for the old classes, into `values`, which are `variable`'s.
 * `rowsPerClass` is how many rows one more class would add.
 */
export function carryClassRows(
  variable: Variable,
  values: Float32Array,
  old: Float32Array,
  rowsPerClass: number,
  { oldCount, sources }: ClassChange,
): void {
  const { width = 1, sharedLast = false } = declared.get(variable) ?? {};
  const rowSize = variable.size / variable.shape[0];
  const [groups, block] = [rowsPerClass / width, width * rowSize];
  const allShared = variable.size - groups * sources.length * block;
  const shared = sharedLast ? 0 : allShared / groups;
  const copy = (from: number, to: number, length: number): void =>
    values.set(old.subarray(from, from + length), to);
  for (let group = 0; group < groups; group++) {
    const [from, to] = [oldCount, sources.length].map((count) => group * (shared + count * block));
    copy(from, to, shared);
    sources.forEach((source, classId) => {
      if (source >= 0) copy(from + shared + source * block, to + shared + classId * block, block);
    });
  }
  if (sharedLast) copy(old.length - allShared, values.length - allShared, allShared);
}
