import { countUses, nodesOf } from '../graph/order.ts';
import type { Tensor } from '../graph/tensor.ts';

/**
 * Gives the replacement of `node`, whose inputs have already been replaced. `isOnlyUse(index)` tells whether
 * nothing else reads that input. `original` is the node in the graph as it was.
 */
export type Rule = (node: Tensor, isOnlyUse: (index: number) => boolean, original: Tensor) => Tensor;

/** Rebuilds a graph in its own order, passing each node through `rule`. Gives the new roots. */
export function rewrite(roots: readonly Tensor[], rule: Rule): Tensor[] {
  const nodes = nodesOf(roots);
  const replaced = new Map<Tensor | undefined, Tensor>();
  const replacementOf = (input: Tensor | undefined): Tensor | undefined => replaced.get(input);
  // Most rules never ask.
  let uses: Map<Tensor, number> | undefined;
  for (const node of nodes) {
    const rebuilt = node.primitive.kind === 'source' ? node : node.withInputs(node.inputs.map(replacementOf));
    const isOnlyUse = (index: number): boolean => {
      uses ??= countUses(roots, nodes);
      return uses.get(node.input(index)) === 1;
    };
    replaced.set(node, rule(rebuilt, isOnlyUse, node));
  }
  return roots.map((root) => replaced.get(root) as Tensor);
}
