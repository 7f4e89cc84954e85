import type { Variable } from '@det/core';

const declared = new WeakMap<Variable, number>();

/** Marks the axis along which a variable has an equal block for each keypoint, so that `withClasses` can move them. */
export function declarePointAxis(variable: Variable, axis: number): Variable {
  declared.set(variable, axis);
  return variable;
}

export const hasPointAxis = (variable: Variable): boolean => declared.has(variable);

/**
 * For each of the points `to`, the one of `from` that it takes over from, or −1. Points go by their names. As many
 * points under names that are all new are taken for the same, since many files have no names.
 */
export function pointSources(from: readonly string[], to: readonly string[]): number[] {
  const sources = to.map((name) => from.indexOf(name));
  return from.length === to.length && sources.every((source) => source < 0) ? [...to.keys()] : sources;
}

/** Copies the blocks of the points that stay from `old` into `values`, which are `variable`'s. */
export function carryPointRows(
  variable: Variable,
  values: Float32Array,
  old: Float32Array,
  sources: readonly number[],
): void {
  const groups = variable.shape.slice(0, declared.get(variable)).reduce((product, side) => product * side, 1);
  const block = values.length / groups / sources.length;
  for (let group = 0; group < groups; group++) {
    sources.forEach((source, point) => {
      const start = (group * old.length) / groups + source * block;
      if (source >= 0)
        values.set(old.subarray(start, start + block), (group * sources.length + point) * block);
    });
  }
}
