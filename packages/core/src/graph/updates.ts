// What a compiled function can do with the assignments that it has made so far.
import { where } from './elementwise.ts';
import { nodesOf } from './order.ts';
import { expectTensor, type Tensor } from './tensor.ts';
import { isTraining, pendingUpdates } from './trace.ts';
import type { Variable } from './variable.ts';

/** Makes every assignment so far depend on a scalar: where it is 0, the variables keep their values. */
export function keepUpdatesIf(condition: Tensor): void {
  const updates = pendingUpdates('keepUpdatesIf');
  expectTensor('keepUpdatesIf', 'the condition', condition, 'f32', []);
  for (const [variable, value] of updates) updates.set(variable, where(condition, value, variable));
}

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

/** Inside a compiled function: the variables that have been assigned to so far, and each one's change. */
export const pendingChanges = (): Map<Variable, Tensor> =>
  new Map(
    [...pendingUpdates('pendingChanges')].map(([variable, value]) => [
      variable as Variable,
      value.sub(variable),
    ]),
  );
