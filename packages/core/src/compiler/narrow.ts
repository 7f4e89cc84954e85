import { nodesOf } from '../graph/order.ts';
import type { Tensor } from '../graph/tensor.ts';
import { holderOf } from '../graph/view.ts';
import { convolutionInputs, isGradientConvolution } from '../ops/convolution.ts';
import { hasEpilogue } from './absorb.ts';
import type { Instruction } from './instruction.ts';

/** Narrower outputs are boxes or scores, even where a later layer reads them. */
const leastChannels = 16;

const { x, residual, gate } = convolutionInputs;
const all = (): boolean => true;
const only =
  (...indices: number[]) =>
  (index: number): boolean =>
    indices.includes(index);

/** The GPU's kernels that take 16-bit operands: which inputs may be such, and whether the output may. */
const halfOperands: Record<string, { input(index: number): boolean; output: boolean } | undefined> = {
  concat: { input: all, output: true },
  convolution: { input: only(x, residual, gate), output: true },
  convolutionDataGradient: { input: only(x, residual, gate), output: true },
  convolutionFilterGradient: { input: all, output: false },
  elementwise: { input: all, output: true },
  maxPool: { input: all, output: true },
  maxPoolGradient: { input: all, output: true },
  moments: { input: all, output: false },
  reduce: { input: all, output: false },
  resample: { input: only(0), output: true },
  roiAlign: { input: (index) => index >= 2, output: true },
  roiAlignGradient: { input: only(2), output: false },
};

const isSum = (kernel: string): boolean => kernel === 'reduce' || kernel === 'moments';
const isConvolution = (node: Tensor): boolean => node.primitive.name.startsWith('convolution');

/** The operands of a convolution that it rounds to 16 bits in any case. */
const factorsOf = (node: Tensor): Tensor[] => (hasEpilogue(node) ? [node.input(x)] : node.inputs) as Tensor[];

/** The inputs whose values a node passes on, changed or moved, as part of the same feature map. */
function carriedBy(node: Tensor): Tensor[] {
  const { kind, name } = node.primitive;
  if (name === 'broadcast' || isSum(name)) return [];
  const carries = isConvolution(node)
    ? (index: number) => index === residual
    : kind === 'kernel'
      ? halfOperands[name]?.input
      : all;
  return node.inputs.filter((input, index): input is Tensor => Boolean(input && carries?.(index)));
}

/** The nodes on a way from one of `layers` to another. */
function between(nodes: readonly Tensor[], layers: readonly Tensor[]): Tensor[] {
  const after = new Set(layers.filter((layer) => hasEpilogue(layer) && layer.shape[3] >= leastChannels));
  for (const node of nodes) if (carriedBy(node).some((input) => after.has(input))) after.add(node);
  const before = new Set(layers.flatMap(factorsOf));
  for (const node of before) for (const input of carriedBy(node)) before.add(input);
  return [...after].filter((node) => before.has(node));
}

/**
 * Chooses the intermediate values that a GPU keeps in 16 bits. These are the feature maps between two convolutions,
 * their gradients, and what only convolutions and sums read. So a head's last outputs stay in float32, as does all that
 * follows them: box arithmetic and losses.
 */
export function chooseNarrowValues(
  roots: readonly Tensor[],
  instructions: readonly Instruction[],
): Set<Tensor> {
  const nodes = nodesOf(roots);
  const layers = nodes.filter(isConvolution);
  // A way from a forward layer to a gradient's leads through the loss.
  const maps = new Set(
    [false, true].flatMap((isGradient) =>
      between(
        nodes,
        layers.filter((layer) => isGradientConvolution(layer) === isGradient),
      ),
    ),
  );
  const factors = new Set(layers.flatMap(factorsOf).map(holderOf));
  const narrow = new Set<Tensor>();
  for (const { kernel, inputs, outputs } of instructions) {
    const operands = halfOperands[kernel];
    inputs.forEach((input, index) => {
      const holder = input && holderOf(input);
      if (!holder || (maps.has(holder) && operands?.input(index))) return;
      const isFactor =
        kernel === 'convolutionFilterGradient' || (kernel.startsWith('convolution') && index === x);
      if (!isFactor && !isSum(kernel)) narrow.delete(holder);
    });
    for (const output of operands?.output ? outputs : []) {
      if (output.dtype === 'f32' && (maps.has(output) || factors.has(output))) narrow.add(output);
    }
  }
  for (const root of roots) narrow.delete(holderOf(root));
  return narrow;
}
