import { addon } from '@det/native';
import type { Tensor } from '../graph/tensor.ts';
import { isDense } from '../graph/view.ts';
import { convolutionInputs } from '../ops/convolution.ts';
import { rewrite } from './rewrite.ts';

export const hasEpilogue = ({ primitive }: Tensor): boolean =>
  primitive.name === 'convolution' || primitive.name === 'convolutionDataGradient';

function withInput(
  convolution: Tensor,
  name: keyof typeof convolutionInputs,
  input: Tensor,
): Tensor | undefined {
  const inputs = [...convolution.inputs];
  if (inputs[convolutionInputs[name]]) return undefined;
  inputs[convolutionInputs[name]] = input;
  return convolution.withInputs(Array.from(inputs));
}

function withAddend(convolution: Tensor, addend: Tensor): Tensor | undefined {
  const channels = convolution.shape[3];
  const narrow = addend.primitive.name === 'broadcast' ? addend.input(0) : addend;
  if (addend !== narrow && narrow.size === channels && narrow.shape.at(-1) === channels) {
    return withInput(convolution, 'bias', narrow.reshape([channels]));
  }
  return isDense(addend) ? withInput(convolution, 'residual', addend) : undefined;
}

/** The epilogue runs in a fixed order: bias, activation, gate. The residual comes before or after the activation. */
function extendEpilogue(convolution: Tensor, node: Tensor, index: number): Tensor | undefined {
  const { name } = node.primitive;
  if (convolution.inputs[convolutionInputs.gate]) return undefined;
  if (name === 'gate') return index === 0 ? withInput(convolution, 'gate', node.input(1)) : undefined;
  if (convolution.attributes.activation) {
    const isResidual = name === 'add' && isDense(node.input(1 - index));
    const joined = isResidual ? withInput(convolution, 'residual', node.input(1 - index)) : undefined;
    return joined?.withInputs(joined.inputs, { ...joined.attributes, lateResidual: 1 });
  }
  if (name === 'add') return withAddend(convolution, node.input(1 - index));
  const activation = addon.elementwise.activations.indexOf(name);
  return activation > 0
    ? convolution.withInputs(convolution.inputs, { ...convolution.attributes, activation })
    : undefined;
}

function intoConvolution(node: Tensor, isOnlyUse: (index: number) => boolean): Tensor {
  for (const [index, input] of node.inputs.entries()) {
    const fused = input && hasEpilogue(input) && isOnlyUse(index) && extendEpilogue(input, node, index);
    if (fused) return fused;
  }
  return node;
}

/** If `reduction` reads a product of two dense tensors, those two, in the shape that it reads. */
export function factorsUnder(reduction: Tensor): Tensor[] | undefined {
  const x = reduction.input(0);
  const product = x.primitive.name === 'reshape' ? x.input(0) : x;
  const factors = product.inputs as Tensor[];
  if (product.primitive.name !== 'mul' || !factors.every(isDense)) return undefined;
  return factors.map((factor) => factor.reshape(x.shape));
}

/** Moves elementwise work into the neighbouring kernel, where that can do it on the way. */
export function absorb(roots: readonly Tensor[]): Tensor[] {
  return rewrite(roots, (node, isOnlyUse) => {
    // A sum of products needs no array of the products.
    if (node.primitive.name === 'reduce') return node.withInputs(factorsUnder(node) ?? node.inputs);
    return node.primitive.kind === 'step' ? intoConvolution(node, isOnlyUse) : node;
  });
}
