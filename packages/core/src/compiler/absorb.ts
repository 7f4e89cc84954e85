import { addon } from '@det/native';
import { sourceOf } from '../graph/sources.ts';
import { extended, type Tensor } from '../graph/tensor.ts';
import { isDense } from '../graph/view.ts';
import { convolutionInputs } from '../ops/convolution.ts';
import { withoutEndPadding } from './padding.ts';
import { rewrite } from './rewrite.ts';
import type { Target } from './target.ts';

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

/** Takes in a product with one value, and then a sum with one, as HGNet has after each ReLU. */
function withRescaling(convolution: Tensor, name: string, operand: Tensor): Tensor | undefined {
  const value = operand.primitive.name === 'broadcast' ? operand.input(0) : operand;
  if (value.size !== 1 || convolution.attributes.lateResidual) return undefined;
  const { scale, shift } = convolutionInputs;
  if (name === 'mul' && !convolution.inputs[shift])
    return withInput(convolution, 'scale', value.reshape([1]));
  return name === 'add' && convolution.inputs[scale]
    ? withInput(convolution, 'shift', value.reshape([1]))
    : undefined;
}

/**
 * The epilogue runs in a fixed order: bias, activation, on a CPU a scale and a shift, and gate. The residual comes before
 * the activation or before the gate.
 */
function extendEpilogue(
  convolution: Tensor,
  node: Tensor,
  index: number,
  isCpu: boolean,
): Tensor | undefined {
  const { name } = node.primitive;
  if (convolution.inputs[convolutionInputs.gate]) return undefined;
  if (name === 'gate') return index === 0 ? withInput(convolution, 'gate', node.input(1)) : undefined;
  if (convolution.attributes.activation) {
    const rescaled =
      isCpu && node.inputs.length === 2 && withRescaling(convolution, name, node.input(1 - index));
    if (rescaled) return rescaled;
    const isResidual = name === 'add' && isDense(node.input(1 - index));
    const joined = isResidual ? withInput(convolution, 'residual', node.input(1 - index)) : undefined;
    return joined?.withInputs(joined.inputs, extended(joined.attributes, { lateResidual: 1 }));
  }
  if (name === 'add') return withAddend(convolution, node.input(1 - index));
  const activation = addon.elementwise.activations.indexOf(name);
  return activation > 0 && (isCpu || name !== 'gelu')
    ? convolution.withInputs(convolution.inputs, extended(convolution.attributes, { activation }))
    : undefined;
}

function intoConvolution(node: Tensor, isOnlyUse: (index: number) => boolean, isCpu: boolean): Tensor {
  for (let index = 0; index < node.inputs.length; index++) {
    const input = node.inputs[index];
    const fused =
      input && hasEpilogue(input) && isOnlyUse(index) && extendEpilogue(input, node, index, isCpu);
    if (fused) return fused;
  }
  return node;
}

/** A number that is added to a whole canvas becomes the value that it starts from. */
function intoCanvas(node: Tensor, isOnlyUse: (index: number) => boolean): Tensor | undefined {
  const [canvas, addend] = node.inputs as Tensor[];
  if (node.primitive.name !== 'add' || canvas.primitive.name !== 'prepareImages') return undefined;
  const number = sourceOf(addend.primitive.name === 'broadcast' ? addend.input(0) : addend);
  if (number?.name !== 'number' || !isOnlyUse(0)) return undefined;
  const offset = Number(canvas.attributes.offset ?? 0) + number.value;
  return canvas.withInputs(canvas.inputs, { ...canvas.attributes, offset });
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
export function absorb(roots: readonly Tensor[], { device }: Target): Tensor[] {
  return rewrite(roots, (node, isOnlyUse) => {
    // A sum of products needs no array of the products.
    if (node.primitive.name === 'reduce') return node.withInputs(factorsUnder(node) ?? node.inputs);
    const isCpu = device === 'cpu';
    // A convolution's output implies the zeros after its input.
    if (isCpu && node.primitive.name === 'convolution' && node.input(1).shape[1] > 1)
      return node.withInputs(node.inputs.with(0, withoutEndPadding(node.input(0))));
    if (node.primitive.kind !== 'step') return node;
    return (isCpu && intoCanvas(node, isOnlyUse)) || intoConvolution(node, isOnlyUse, isCpu);
  });
}
