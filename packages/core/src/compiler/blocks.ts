import { Tensor } from '../graph/tensor.ts';
import { convolutionInputs } from '../ops/convolution.ts';
import { rewrite } from './rewrite.ts';

const block = { kind: 'kernel', name: 'convolutionBlock' } as const;

/** A block's convolutions, of which only the second is required. */
type Stages = [expansion: Tensor | undefined, depthwise: Tensor, projection: Tensor | undefined];

const { bias, filter, residual, gate } = convolutionInputs;

const isFusible = (node: Tensor): boolean =>
  node.attributes.fusible === 1 && !node.inputs.slice(gate).some(Boolean);
const isPointwise = (node: Tensor): boolean => isFusible(node) && node.attributes.groups === 1;

function join(stages: Stages): Tensor {
  const [expansion, depthwise, projection] = stages;
  const last = projection ?? depthwise;
  const { kernel, stride, padding, dilation, groups } = depthwise.attributes;
  const operands = stages.flatMap((stage) => [stage?.inputs[filter], stage?.inputs[bias]]);
  return new Tensor(
    block,
    [(expansion ?? depthwise).input(0), ...operands, last.inputs[residual]],
    last.shape,
    'f32',
    {
      kernel,
      stride,
      padding,
      dilation,
      groups,
      algorithms: stages.map((stage) => Number(stage?.attributes.algorithm ?? 0)),
      activations: stages.map((stage) => Number(stage?.attributes.activation ?? 0)),
      lateResidual: last.attributes.lateResidual,
    },
  );
}

/** Joins each depthwise convolution with the pointwise ones around it, where their plans allow that. */
export function joinBlocks(roots: readonly Tensor[]): Tensor[] {
  /** The depthwise convolutions, alone or with their expansions, that a projection may yet join. */
  const open = new Map<Tensor, Stages>();
  return rewrite(roots, (node, isOnlyUse) => {
    if (!isFusible(node)) return node;
    const source = node.input(0);
    if (isPointwise(node)) {
      const stages = open.get(source);
      return stages && isOnlyUse(0) ? join([stages[0], stages[1], node]) : node;
    }
    const expands = isPointwise(source) && !source.inputs[residual] && isOnlyUse(0);
    const stages: Stages = [expands ? source : undefined, node, undefined];
    const joined = expands ? join(stages) : node;
    if (!node.inputs[residual]) open.set(joined, stages);
    return joined;
  });
}
