import type { Tensor } from './tensor.ts';

/** Every node that `roots` need, each after its inputs, in the order of creation. */
export function nodesOf(roots: readonly Tensor[]): Tensor[] {
  const nodes = new Set(roots);
  for (const node of nodes) {
    for (const input of node.inputs) if (input) nodes.add(input);
  }
  return [...nodes].sort((a, b) => a.id - b.id);
}

/** How often each tensor is a root or an input of one of `nodes`. `countAs` may name another in its place. */
export function countUses(
  roots: readonly Tensor[],
  nodes: readonly Tensor[],
  countAs = (node: Tensor): Tensor => node,
): Map<Tensor, number> {
  const counts = new Map<Tensor, number>();
  const count = (node: Tensor | undefined): void => {
    if (!node) return;
    const counted = countAs(node);
    counts.set(counted, (counts.get(counted) ?? 0) + 1);
  };
  roots.forEach(count);
  for (const { inputs } of nodes) inputs.forEach(count);
  return counts;
}
