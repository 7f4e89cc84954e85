import type { Tensor } from './tensor.ts';

/** Every node that `roots` need, each after its inputs, in the order of creation. */
export function nodesOf(roots: readonly Tensor[]): Tensor[] {
  const nodes = new Set(roots);
  for (const node of nodes) {
    for (const input of node.inputs) if (input) nodes.add(input);
  }
  return [...nodes].sort((a, b) => a.id - b.id);
}

/** How often each tensor occurs in a list. */
export function countUses(uses: Iterable<Tensor | undefined>): Map<Tensor, number> {
  const counts = new Map<Tensor, number>();
  for (const node of uses) if (node) counts.set(node, (counts.get(node) ?? 0) + 1);
  return counts;
}
