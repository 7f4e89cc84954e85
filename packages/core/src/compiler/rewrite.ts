import { countUses, nodesOf } from '../graph/order.ts';
import type { Tensor } from '../graph/tensor.ts';

/**
 * Gives the replacement of `node`, whose inputs have already been replaced. `isOnlyUse(index)` tells whether
 * nothing else reads that input. `original` is the node in the graph as it was.
 */
export type Rule = (node: Tensor, isOnlyUse: (index: number) => boolean, original: Tensor) => Tensor;

const lists = new WeakMap<readonly Tensor[], readonly Tensor[]>();

/** `nodesOf(roots)`, found once for all the passes that leave the graph as it is. */
export function listOf(roots: readonly Tensor[]): readonly Tensor[] {
  if (!lists.has(roots)) lists.set(roots, nodesOf(roots));
  return lists.get(roots) as Tensor[];
}

/** Rebuilds a graph in its own order, passing each node through `rule`, but none behind a leaf. Gives the new roots. */
export function rewrite(roots: readonly Tensor[], rule: Rule, isLeaf?: (node: Tensor) => boolean): Tensor[] {
  const nodes = isLeaf ? nodesOf(roots, isLeaf) : listOf(roots);
  const replaced = new Map<Tensor | undefined, Tensor>();
  const replacementOf = (input: Tensor | undefined): Tensor | undefined =>
    input && (replaced.get(input) ?? input);
  // Most rules never ask.
  let uses: Map<Tensor, number> | undefined;
  let node: Tensor;
  const isOnlyUse = (index: number): boolean => {
    uses ??= countUses(roots, nodes);
    return uses.get(node.input(index)) === 1;
  };
  for (let at = 0; at < nodes.length; at++) {
    node = nodes[at];
    const isKept = node.primitive.kind === 'source' || isLeaf?.(node);
    const result = rule(isKept ? node : node.withInputs(node.inputs.map(replacementOf)), isOnlyUse, node);
    if (result !== node) replaced.set(node, result);
  }
  return roots.map(replacementOf) as Tensor[];
}
