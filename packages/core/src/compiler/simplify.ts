import { sourceOf } from '../graph/sources.ts';
import type { Tensor } from '../graph/tensor.ts';
import { rewrite } from './rewrite.ts';

/** Equal for nodes that compute the same values from inputs with equal keys. */
export function signatureOf(node: Tensor, keyOf: (input: Tensor) => string | number | undefined): string {
  const source = sourceOf(node);
  if (source) return source.name === 'number' ? `${node.dtype} ${source.value}` : `#${node.id}`;
  const inputs = node.inputs.map((input) => input && keyOf(input));
  return `${node.primitive.name}(${inputs})${node.shape}${JSON.stringify(node.attributes)}`;
}

/** Gives the first node that it saw with the same operation and inputs. */
export function createInterner(): (node: Tensor) => Tensor {
  const known = new Map<string, Tensor>();
  return (node) => {
    const signature = signatureOf(node, (input) => input.id);
    const first = known.get(signature) ?? node;
    known.set(signature, first);
    return first;
  };
}

/** Merges repeated computations, and drops the marks that only autograd reads. */
export function simplify(roots: readonly Tensor[]): Tensor[] {
  const intern = createInterner();
  return rewrite(roots, (node) => (node.primitive.name === 'detach' ? node.input(0) : intern(node)));
}
