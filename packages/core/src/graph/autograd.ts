import { nodesOf } from './order.ts';
import { full } from './sources.ts';
import { expectTensor, type Tensor } from './tensor.ts';

/**
 * The gradient of a scalar with respect to each of `variables`, as more graph. It is zero for those that the
 * scalar does not depend on, and for integers.
 */
export function gradients(loss: Tensor, variables: readonly Tensor[]): Tensor[] {
  expectTensor('gradients', 'the loss', loss, 'f32', []);
  const nodes = nodesOf([loss]);
  const varying = new Set<Tensor | undefined>(variables);
  for (const node of nodes) {
    if (node.primitive.gradient && node.inputs.some((input) => varying.has(input))) varying.add(node);
  }

  const found = new Map<Tensor, Tensor>([[loss, full([], 1)]]);
  for (const node of nodes.reverse()) {
    const gradient = found.get(node);
    if (!gradient) continue;
    node.inputs.forEach((input, index) => {
      if (input?.dtype !== 'f32' || !varying.has(input)) return;
      const share = node.primitive.gradient?.(gradient, node, index);
      if (share) found.set(input, found.get(input)?.add(share) ?? share);
    });
  }
  return variables.map((variable) => found.get(variable) ?? full(variable.shape, 0));
}
