// A map may be stored in 8 or 16 bits only if all that read it are layers that take it in parts.

import type { Tensor } from '../graph/tensor.ts';
import { holderOf } from '../graph/view.ts';
import type { Part } from './parts.ts';

/** The maps that a layer reads where they lie, in whatever type they are stored. */
export interface PartReader {
  readonly parts: readonly Part[];
  readonly residual?: Part;
}

export const allParts = ({ parts, residual }: PartReader): readonly Part[] =>
  residual ? [...parts, residual] : parts;

/**
 * What remains of a graph once the layers that have `plans` read their parts directly: the plans that `roots` need, and
 * the layers whose outputs nothing reads as floats. `floatInputsOf` gives what such a layer reads besides its parts.
 */
export function findReaders<Plan extends PartReader>(
  roots: readonly Tensor[],
  plans: ReadonlyMap<Tensor, Plan>,
  floatInputsOf: (node: Tensor, plan: Plan) => readonly (Tensor | undefined)[],
): { readers: Plan[]; narrowable: Set<Tensor> } {
  const readers: Plan[] = [];
  const narrowable = new Set(plans.keys());
  const live = new Set<Tensor>();
  const readFloats = (node: Tensor | undefined): void => {
    if (!node) return;
    narrowable.delete(holderOf(node));
    live.add(holderOf(node));
  };
  roots.forEach(readFloats);
  for (const node of live) {
    const plan = plans.get(node);
    (plan ? floatInputsOf(node, plan) : node.inputs).forEach(readFloats);
    if (!plan) continue;
    readers.push(plan);
    for (const { holder } of allParts(plan)) live.add(holder);
  }
  return { readers, narrowable };
}
