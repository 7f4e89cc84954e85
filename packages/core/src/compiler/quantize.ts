// Runs the layers that have a grid in 8 bits, and stores as bytes the maps that only such layers read.

import { type Grid, mayBeQuantized, roundingOf } from '../graph/quantization.ts';
import { sameShape } from '../graph/shape.ts';
import { tensor } from '../graph/sources.ts';
import { Tensor } from '../graph/tensor.ts';
import { convolutionInputs } from '../ops/convolution.ts';
import { skipsWork, weightOf } from '../ops/layers.ts';
import { unpackedFilterOf } from './lower.ts';
import { type Part, partsOf, wholeOf } from './parts.ts';
import { allParts, findReaders, type PartReader } from './readers.ts';
import { listOf, rewrite } from './rewrite.ts';
import { createInterner } from './simplify.ts';

/** A map of bytes has a multiple of this many channels. */
const channelUnit = 16;

/** How a convolution runs in 8 bits. */
interface Plan extends PartReader {
  readonly grid: Grid;
}

function residualOf(residual: Tensor): Part {
  const [part, ...others] = partsOf(residual) as Part[];
  const isOneMap = others.length === 0 && sameShape(part.shape.slice(0, 3), residual.shape.slice(0, 3));
  return isOneMap ? part : wholeOf(residual);
}

function planOf(node: Tensor): Plan | undefined {
  const { x, residual, gate } = convolutionInputs;
  if (!node.attributes.quantizedBytes || skipsWork(node) || node.inputs[gate]) return undefined;
  const weight = weightOf(unpackedFilterOf(node));
  const grid = weight && roundingOf(weight)?.grid;
  const parts = grid?.steps.length === node.input(x).shape[3] && partsOf(node.input(x));
  return parts
    ? { grid, parts, residual: node.inputs[residual] && residualOf(node.input(residual)) }
    : undefined;
}

function* planLayers(roots: readonly Tensor[]): Generator<[Tensor, Plan]> {
  for (const node of listOf(roots)) {
    const plan = node.primitive.name === 'convolution' && planOf(node);
    if (plan) yield [node, plan];
  }
}

/** The grid of each layer's output that only 8-bit layers read, where they agree on every channel's. */
function chooseStoredGrids(roots: readonly Tensor[], plans: ReadonlyMap<Tensor, Plan>): Map<Tensor, Grid> {
  const { bias, scale, shift } = convolutionInputs;
  const { readers, narrowable } = findReaders(roots, plans, ({ inputs }) => [
    inputs[bias],
    inputs[scale],
    inputs[shift],
  ]);
  const grids = new Map<Tensor, Grid>();
  for (const node of narrowable) {
    const channels = node.shape[3];
    grids.set(node, { steps: new Float32Array(channels), zeros: new Float32Array(channels) });
  }
  for (const plan of readers) {
    let at = 0;
    for (const part of allParts(plan)) {
      const { holder, shape, first, channels } = part;
      if (shape[3] !== holder.shape[3]) grids.delete(holder);
      const stored = grids.get(holder);
      if (stored && part !== plan.residual && !adopt(stored, first, plan.grid, at, channels))
        grids.delete(holder);
      at += channels;
    }
  }
  // A channel that only a residual reads has no grid.
  for (const [node, { steps }] of grids) if (steps.includes(0)) grids.delete(node);
  return grids;
}

/** Copies some channels of a reader's grid, unless another reader gave them other values. */
function adopt(stored: Grid, first: number, { steps, zeros }: Grid, from: number, channels: number): boolean {
  for (let at = 0; at < channels; at++) {
    const [step, zero] = [stored.steps[first + at], stored.zeros[first + at]];
    if (step !== 0 && (step !== steps[from + at] || zero !== zeros[from + at])) return false;
    stored.steps[first + at] = steps[from + at];
    stored.zeros[first + at] = zeros[from + at];
  }
  return true;
}

/** Some channels of a grid, as [2, length]. */
function toTensor({ steps, zeros }: Grid, first: number, length: number): Tensor {
  const values = new Float32Array(2 * length).fill(1, 0, length);
  values.set(steps.subarray(first, first + length));
  values.set(zeros.subarray(first, first + length), length);
  return tensor(values, [2, length]);
}

/** One tensor for each grid, so that programs share the filter that is packed with it. */
const inputGrids = new WeakMap<Grid, Tensor>();

function inputGridOf(grid: Grid): Tensor {
  if (!inputGrids.has(grid)) inputGrids.set(grid, toTensor(grid, 0, grid.steps.length));
  return inputGrids.get(grid) as Tensor;
}

/** Whether a layer of `roots`, which have been lowered, can run in 8 bits. */
export const hasQuantizedLayers = (roots: readonly Tensor[]): boolean =>
  mayBeQuantized() && !planLayers(roots).next().done;

/** `roots` have been lowered, so each convolution's plan says whether 8 bits would be faster. */
export function quantizeLayers(roots: Tensor[]): Tensor[] {
  const plans = new Map(planLayers(roots));
  if (plans.size === 0) return roots;
  const storedGrids = chooseStoredGrids(roots, plans);
  const intern = createInterner();
  /** For each node of the given graph, what now holds its values: floats, or else bytes. */
  const holders = new Map<Tensor, Tensor>();

  function quantize(node: Tensor, original: Tensor, { grid, parts, residual }: Plan): Tensor {
    const { kernel, stride, padding, dilation, groups, activation, lateResidual, quantizedBytes } =
      node.attributes;
    const geometry = { kernel, stride, padding, dilation, groups };
    const packed = new Tensor(
      { kind: 'kernel', name: 'packQuantizedFilter' },
      [unpackedFilterOf(node), node.inputs[convolutionInputs.bias], inputGridOf(grid)],
      [quantizedBytes as number],
      'u8',
      geometry,
    );
    const filters = node.shape[3];
    const padded = Math.ceil(filters / channelUnit) * channelUnit;
    const read = ({ holder, shape }: Part): Tensor =>
      (holders.get(holder) as Tensor).reshape(shape.with(3, -1));
    const outputGrid = storedGrids.get(original);
    const residualGrid = residual && storedGrids.get(residual.holder);
    return new Tensor(
      { kind: 'kernel', name: 'quantizedConvolution' },
      [
        intern(packed),
        inputGridOf(grid),
        residual && read(residual),
        residualGrid && toTensor(residualGrid, residual.first, padded),
        outputGrid && toTensor(outputGrid, 0, padded),
        node.inputs[convolutionInputs.scale],
        node.inputs[convolutionInputs.shift],
        ...parts.map(read),
      ],
      outputGrid ? node.shape.with(3, padded) : node.shape,
      outputGrid ? 'u8' : 'f32',
      {
        ...geometry,
        input: node.input(0).shape.slice(1),
        filters,
        parts: parts.flatMap(({ first, channels }) => [first, channels]),
        residualChannel: residual?.first ?? 0,
        activation,
        lateResidual,
      },
    );
  }

  return rewrite(roots, (node, _, original) => {
    const plan = plans.get(original);
    const holder = plan ? quantize(node, original, plan) : node;
    holders.set(original, holder);
    // What stands between a map of bytes and its readers is left on the float layer, and falls away with it.
    return storedGrids.has(original) ? node : holder;
  });
}
