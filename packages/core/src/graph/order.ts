import type { Tensor } from './tensor.ts';

let walks = 0;

/** `nodes` in the order of their creation. Sorting numbers is several times quicker than calling a comparison. */
function byAge(nodes: readonly Tensor[]): Tensor[] {
  const keys = new Float64Array(nodes.length);
  for (let at = 0; at < nodes.length; at++) keys[at] = nodes[at].id * nodes.length + at;
  keys.sort();
  return nodes.map((_, at) => nodes[keys[at] % nodes.length]);
}

/** Every node that `roots` need, each after its inputs, in the order of creation. It does not look behind a leaf. */
export function nodesOf(roots: readonly Tensor[], isLeaf?: (node: Tensor) => boolean): Tensor[] {
  const walk = ++walks;
  const nodes = [...new Set(roots)];
  for (const root of nodes) root.lastWalk = walk;
  for (let at = 0; at < nodes.length; at++) {
    const { inputs } = nodes[at];
    if (inputs.length === 0 || isLeaf?.(nodes[at])) continue;
    for (let index = 0; index < inputs.length; index++) {
      const input = inputs[index];
      if (input === undefined || input.lastWalk === walk) continue;
      input.lastWalk = walk;
      nodes.push(input);
    }
  }
  return byAge(nodes);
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
