// Rewrites that give elementwise chains less memory to read and write.

import { copy } from '../graph/elementwise.ts';
import type { Tensor } from '../graph/tensor.ts';
import { collapse, isDense, viewOf } from '../graph/view.ts';
import { listOf, rewrite } from './rewrite.ts';
import type { Target } from './target.ts';

/** If `node` is a norm's `x · scale + shift`, the same in new nodes. */
function recomputed(node: Tensor): Tensor | undefined {
  const isStep = (step: Tensor, name: string): boolean =>
    step.primitive.name === name && step.input(1).primitive.name === 'broadcast';
  if (!(isStep(node, 'add') && isStep(node.input(0), 'mul'))) return undefined;
  return node.withInputs([node.input(0).withInputs(node.input(0).inputs), node.input(1)]);
}

/** Whether a CPU would gather the same scattered values many times, as when every box meets every anchor's edge. */
function repeatsGathering(broadcast: Tensor): boolean {
  const from = broadcast.input(0);
  // Most are biases.
  if (broadcast.size < 4 * from.size || (from.shape.length <= 1 && isDense(from))) return false;
  const { shape, strides } = collapse(viewOf(broadcast));
  return (shape.at(-1) as number) >= 64 && (strides.at(-1) as number) > 1;
}

export function cutTraffic(roots: readonly Tensor[], { device }: Target): readonly Tensor[] {
  const isSlope = (node: Tensor): boolean => node.primitive.name === 'siluSlope';
  const isGathered = (node: Tensor): boolean =>
    node.primitive.name === 'broadcast' && device === 'cpu' && repeatsGathering(node);
  if (!listOf(roots).some((node) => isSlope(node) || isGathered(node))) return roots;
  return rewrite(roots, (node) => {
    // A norm's gradient keeps x anyway, so the map between the norm and SiLU need not be stored too.
    if (isSlope(node)) return node.withInputs([recomputed(node.input(0)) ?? node.input(0)]);
    return isGathered(node) ? node.withInputs([copy(node.input(0))]) : node;
  });
}
