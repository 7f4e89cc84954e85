// On a CPU, runs layers with a pixel in each lane, and stores in 16 bits the maps that only such layers read.

import { countUses } from '../graph/order.ts';
import { sameShape } from '../graph/shape.ts';
import { Tensor } from '../graph/tensor.ts';
import { holderOf } from '../graph/view.ts';
import { convolutionInputs } from '../ops/convolution.ts';
import { skipsWork } from '../ops/layers.ts';
import { unpackedFilterOf } from './lower.ts';
import { withoutEndPadding } from './padding.ts';
import { type Part, partsOf, wholeOf } from './parts.ts';
import { allParts, findReaders, type PartReader } from './readers.ts';
import { listOf, rewrite } from './rewrite.ts';
import { createInterner } from './simplify.ts';

const { bias, residual, gate, scale, shift } = convolutionInputs;

/** One kernel call's convolutions: a product alone, or a depthwise layer with any pointwise ones around it. */
type Stages = [expansion: Tensor | undefined, depthwise: Tensor | undefined, product: Tensor | undefined];

interface Plan extends PartReader {
  readonly stages: Stages;
  readonly x: Tensor;
}

/** A deeper expansion loses more by repeating the lines between two bands than it gains by not being stored. */
const mostExpandedChannels = 128;

const isPlanar = (node: Tensor): boolean =>
  Boolean(node.attributes.planarLanes) && !skipsWork(node) && !node.inputs[gate];
const isPooling = (node: Tensor): boolean => node.primitive.name === 'maxPool';
const inputOf = (layer: Tensor): Tensor =>
  isPooling(layer) ? withoutEndPadding(layer.input(0)) : layer.input(0);

/** The kernel pads with zeros, so it pools only where they were joined to a planar layer's map, as in HGNet's stem. */
function isPlanarPooling(node: Tensor): boolean {
  if (!isPooling(node)) return false;
  const { kernel, stride, padding, dilation } = node.attributes;
  const x = inputOf(node);
  return (
    [kernel, stride, padding, dilation].join() === '2,2,1,1,0,0,1,1' &&
    sameShape(x.shape, node.shape) &&
    isPlanar(holderOf(x))
  );
}

const isDepthwise = (node: Tensor): boolean => node.attributes.groups !== 1;
const isPointwise = ({ attributes }: Tensor): boolean =>
  [attributes.kernel, attributes.stride].join() === '1,1,1,1';

/** The times that a part's map is doubled in size to be as large as `x`, or NaN. */
function doublingsOf({ shape }: Part, x: Tensor): number {
  const doublings = Math.log2(x.shape[1] / shape[1]);
  const fits = [0, 1, 2, 3].includes(doublings) && x.shape[2] === shape[2] << doublings;
  return fits ? doublings : Number.NaN;
}

const rangeOf = (part: Part, reader: Tensor): number[] => [
  part.first,
  part.channels,
  doublingsOf(part, reader),
];

/** What `x` is made of, if the kernel can read that in at most `most` parts. */
function readableParts(x: Tensor, most = Infinity): readonly Part[] {
  const parts = partsOf(x);
  // A word holds two channels of one part.
  const fits = parts?.every(
    (part, index) => doublingsOf(part, x) >= 0 && (part.channels % 2 === 0 || index === parts.length - 1),
  );
  return parts && fits && parts.length <= most ? parts : [wholeOf(x)];
}

function planOf(stages: Stages): Plan {
  const layers = stages.filter((stage) => stage !== undefined);
  const x = inputOf(layers[0]);
  const added = layers[layers.length - 1].inputs[residual];
  return { stages, x, parts: readableParts(x), residual: added && readableParts(added, 1)[0] };
}

/** One for each stage, and one that follows the residual. */
function activationsOf(stages: Stages): number[] {
  const activations = [...stages.map((stage) => Number(stage?.attributes.activation ?? 0)), 0];
  const last = stages.findLastIndex(Boolean);
  const { inputs, attributes } = stages[last] as Tensor;
  return inputs[residual] && !attributes.lateResidual
    ? activations.with(last, 0).with(3, activations[last])
    : activations;
}

/** The plan of each call, by its last convolution. */
function planCalls(roots: readonly Tensor[]): Map<Tensor, Plan> {
  const nodes = listOf(roots);
  const layers = nodes.filter((node) => isPlanar(node) || isPlanarPooling(node));
  const calls = new Map<Tensor, Stages>();
  const uses = layers.length > 0 ? countUses(roots, nodes) : undefined;
  for (const node of layers) {
    const source = node.input(0);
    const isInner = uses?.get(source) === 1 && !source.inputs[residual] && !source.inputs[scale];
    const [expansion, depthwise, product] = (isInner && calls.get(source)) || [];
    let stages: Stages = isDepthwise(node) ? [undefined, node, undefined] : [undefined, undefined, node];
    if (isDepthwise(node)) {
      if (product && !depthwise && isPointwise(product) && product.input(0).shape[3] <= mostExpandedChannels)
        stages = [product, node, undefined];
    } else if (depthwise && !product && isPointwise(node)) {
      stages = [expansion, depthwise, node];
    }
    if (stages.includes(source)) calls.delete(source);
    calls.set(node, stages);
  }
  return new Map([...calls].map(([node, stages]) => [node, planOf(stages)]));
}

/** The calls' outputs that only other calls read, as the maps that they are and in whole words. */
function chooseEncoded(roots: readonly Tensor[], plans: ReadonlyMap<Tensor, Plan>): Set<Tensor> {
  const { readers, narrowable } = findReaders(roots, plans, (_, { stages }) =>
    stages.flatMap((stage) => stage?.inputs.filter((_, index) => index > 0 && index !== residual) ?? []),
  );
  for (const { holder, shape, first } of readers.flatMap(allParts))
    if (first % 2 === 1 || !sameShape(shape, holder.shape)) narrowable.delete(holder);
  return narrowable;
}

/** `roots` have been lowered, so each convolution's plan says whether it is faster this way. */
export function usePlanarLayers(roots: Tensor[]): Tensor[] {
  const plans = planCalls(roots);
  if (plans.size === 0) return roots;
  const encoded = chooseEncoded(roots, plans);
  // Between two maps of floats, turning the pixels into lanes and back costs more than it gains.
  for (const [node, plan] of plans) {
    if (!encoded.has(node) && !allParts(plan).some(({ holder }) => encoded.has(holder))) plans.delete(node);
  }
  const intern = createInterner();
  /** For each node of the given graph: itself with its inputs replaced, and any call that took its place. */
  const [replaced, calls] = [new Map<Tensor, Tensor>(), new Map<Tensor, Tensor>()];

  const pack = (layer: Tensor | undefined): Tensor | undefined =>
    layer &&
    intern(
      new Tensor(
        { kind: 'kernel', name: 'packPlanarFilter' },
        [unpackedFilterOf(layer), layer.inputs[bias]],
        [layer.attributes.planarBytes as number],
        'u8',
      ),
    );

  function read({ holder, shape }: Part): Tensor {
    const map = calls.get(holder) ?? (replaced.get(holder) as Tensor);
    return encoded.has(holder) ? map : map.reshape(shape);
  }

  function createCall(node: Tensor, { stages, x, parts, residual }: Plan, isEncoded: boolean): Tensor {
    const [expansion, depthwise, product] = stages.map((stage) => stage && (replaced.get(stage) as Tensor));
    const { kernel, stride, padding, dilation, groups = x.shape[3] } = (depthwise ?? node).attributes;
    const pools = depthwise !== undefined && isPooling(depthwise);
    const [batch, height, width, channels] = node.shape;
    const lanes = (isPooling(node) ? holderOf(x) : node).attributes.planarLanes as number;
    return new Tensor(
      { kind: 'kernel', name: 'planarConvolution' },
      [
        pack(expansion),
        depthwise && !pools ? unpackedFilterOf(depthwise) : undefined,
        pack(product),
        residual && read(residual),
        depthwise?.inputs[bias],
        node.inputs[scale],
        node.inputs[shift],
        ...parts.map(read),
      ],
      isEncoded
        ? [batch, Math.ceil((height * width) / lanes), Math.ceil(channels / 2) + 1, lanes]
        : node.shape,
      isEncoded ? 'i32' : 'f32',
      {
        kernel,
        stride,
        padding,
        dilation,
        groups,
        pools: Number(pools),
        input: x.shape.slice(1),
        output: node.shape.slice(1),
        activations: activationsOf(stages),
        parts: parts.flatMap((part) => rangeOf(part, x)),
        residual: residual ? rangeOf(residual, node) : [],
      },
    );
  }

  return rewrite(roots, (node, _, original) => {
    replaced.set(original, node);
    const plan = plans.get(original);
    if (!plan) return node;
    const call = createCall(node, plan, encoded.has(original));
    calls.set(original, call);
    // What stands between an encoded map and its readers is left on the float layer, and falls away with it.
    return encoded.has(original) ? node : call;
  });
}
