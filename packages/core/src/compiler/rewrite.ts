import { countUses, nodesOf } from '../graph/order.ts';
import type { Tensor } from '../graph/tensor.ts';

/**
 * Gives the replacement of `node`, whose inputs have already been replaced. `isOnlyUse(index)` tells whether
 * nothing else reads that input.
 */
export type Rule = (node: Tensor, isOnlyUse: (index: number) => boolean) => Tensor;

/** Rebuilds a graph in its own order, passing each node through `rule`. Gives the new roots. */
export function rewrite(roots: readonly Tensor[], rule: Rule): Tensor[] {
  const nodes = nodesOf(roots);
  const uses = countUses([...roots, ...nodes.flatMap((node) => node.inputs)]);
  const replaced = new Map<Tensor | undefined, Tensor>();
  for (const node of nodes) {
    const rebuilt =
      node.primitive.kind === 'source'
        ? node
        : node.withInputs(node.inputs.map((input) => replaced.get(input)));
    replaced.set(
      node,
      rule(rebuilt, (index) => uses.get(node.input(index)) === 1),
    );
  }
  return roots.map((root) => replaced.get(root) as Tensor);
}
