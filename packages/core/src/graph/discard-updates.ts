import { nodesOf } from './order.ts';
import type { Tensor } from './tensor.ts';
import { isTraining, pendingUpdates } from './trace.ts';

/**
 * In training, takes back the assignments so far whose values depend on `node`. Layers that were built on it and
 * then left unused would otherwise still run, for the running statistics of their batch norms.
 */
export function discardUpdatesAfter(node: Tensor): void {
  if (!isTraining()) return;
  const updates = pendingUpdates('discardUpdatesAfter');
  const later = new Set<Tensor | undefined>([node]);
  for (const each of nodesOf([...updates.values()])) {
    if (each.inputs.some((input) => later.has(input))) later.add(each);
  }
  for (const [variable, value] of updates) if (later.has(value)) updates.delete(variable);
}
