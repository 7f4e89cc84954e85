import type { Tensor } from '../graph/tensor.ts';
import { isAllReduce, isBucket } from '../ops/all-reduce.ts';

/** What a bucket is filled with, which moves along with it. */
const onlyPacks = (node: Tensor): boolean =>
  node.primitive.kind === 'view' || ['concat', 'copy'].includes(node.primitive.name) || isBucket(node);

const isPlainSum = (node: Tensor): boolean => isAllReduce(node) && !isBucket(node);

/** For each node, the highest id among the nodes that it needs, itself included, and that `counts`. */
function latest(nodes: readonly Tensor[], counts: (node: Tensor) => boolean): (node: Tensor) => number {
  const ids = new Map<Tensor | undefined, number>();
  for (const node of nodes) {
    ids.set(
      node,
      counts(node) ? node.id : node.inputs.reduce((id, input) => Math.max(id, ids.get(input) ?? -1), -1),
    );
  }
  return (node) => ids.get(node) as number;
}

/**
 * Moves each bucket of an all-reduce up to where its contents are ready. `nodes` are in the order of creation.
 *
 * Ranks with other shapes have other nodes, and must still start their all-reduces in one order. So that order follows
 * from what depends on what: buckets keep their own order, and each precedes the first plain all-reduce that comes after
 * all those that it needs, even if its contents must be computed early for that.
 */
export function startBucketsEarly(nodes: readonly Tensor[]): readonly Tensor[] {
  const waiting = nodes.filter(isBucket).reverse();
  if (waiting.length === 0) return nodes;
  const [lastWork, lastSum] = [latest(nodes, (node) => !onlyPacks(node)), latest(nodes, isPlainSum)];
  const ordered = new Set<Tensor>();
  const place = (root: Tensor): void => {
    const needed = new Set([root]);
    for (const { inputs } of needed)
      for (const input of inputs) if (input && !ordered.has(input)) needed.add(input);
    for (const node of [...needed].sort((a, b) => a.id - b.id)) ordered.add(node);
  };
  for (const node of nodes) {
    const lastNeeded = isPlainSum(node) ? lastSum : lastWork;
    while (waiting.length > 0 && lastNeeded(waiting[waiting.length - 1]) < node.id)
      place(waiting.pop() as Tensor);
    ordered.add(node);
  }
  return [...ordered];
}
