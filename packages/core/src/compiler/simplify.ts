import { formulaOf, isFormula } from '../graph/formula.ts';
import { sourceOf } from '../graph/sources.ts';
import type { Tensor } from '../graph/tensor.ts';
import { isAllReduce } from '../ops/all-reduce.ts';
import { rewrite } from './rewrite.ts';

/** Equal for nodes that compute the same values from inputs with equal keys. */
export function signatureOf(node: Tensor, keyOf: (input: Tensor) => string | number | undefined): string {
  const source = sourceOf(node);
  if (source?.name === 'number') return `${node.dtype} ${Object.is(source.value, -0) ? '-0' : source.value}`;
  // Two all-reduces that are alike here may differ on another rank.
  if (source || isAllReduce(node)) return `#${node.id}`;
  const { name, kind } = node.primitive;
  let signature = name;
  for (const input of node.inputs) signature += `,${input && keyOf(input)}`;
  // The inputs say all there is to say about a step.
  if (kind === 'step') return signature;
  signature += node.dtype;
  for (const extent of node.shape) signature += `,${extent}`;
  return name === 'broadcast' || name === 'reshape' ? signature : signature + JSON.stringify(node.attributes);
}

/** Gives the first node that it saw with the same operation and inputs. */
export function createInterner(): (node: Tensor) => Tensor {
  const known = new Map<string, Tensor>();
  return (node) => {
    const signature = signatureOf(node, (input) => input.id);
    const first = known.get(signature);
    if (!first) known.set(signature, node);
    return first ?? node;
  };
}

/**
 * Merges repeated computations, and drops the marks that only autograd reads. With `hidesFormulas`, each formula becomes
 * its stand-in, which `hoist` must then take out.
 */
export function simplify(roots: readonly Tensor[], hidesFormulas = false): Tensor[] {
  const intern = createInterner();
  const merge = (node: Tensor): Tensor => (node.primitive.name === 'detach' ? node.input(0) : intern(node));
  return hidesFormulas
    ? rewrite(roots, (node) => formulaOf(node)?.standIn ?? merge(node), isFormula)
    : rewrite(roots, merge);
}
