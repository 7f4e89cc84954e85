import { addon } from '@det/native';
import { copy } from '../graph/elementwise.ts';
import { sourceOf } from '../graph/sources.ts';
import { extended, Tensor } from '../graph/tensor.ts';
import { holderOf, isDense } from '../graph/view.ts';
import { convolutionInputs } from '../ops/convolution.ts';
import { hasEpilogue } from './absorb.ts';
import type { Numerics } from './numerics.ts';
import { rewrite } from './rewrite.ts';
import { createInterner } from './simplify.ts';
import type { Target } from './target.ts';

const packFilter = { kind: 'kernel', name: 'packFilter' } as const;

/** For each convolution kernel: the planner's code for it, and the forward pass's input and output. */
const directions: Record<string, ((node: Tensor) => [number, Tensor, Tensor]) | undefined> = {
  convolution: (node) => [0, node.input(0), node],
  convolutionDataGradient: (node) => [1, node, node.input(0)],
  convolutionFilterGradient: (node) => [2, node.input(0), node.input(1)],
};

/** A lowered convolution's filter, before it was packed. */
export const unpackedFilterOf = (node: Tensor): Tensor => node.input(convolutionInputs.filter).input(0);

/** Chooses each convolution's algorithm, packs its filter, and gives every kernel dense arrays to read. */
export function lower(
  roots: readonly Tensor[],
  target: Target,
  { training, half, alarm }: Numerics,
): Tensor[] {
  const intern = createInterner();
  const reduced = Number(target.precision === 'auto');
  const float16 = Number(half === 'f16');
  /** For each node that depends on images, their number. */
  const imageCounts = new Map<Tensor | undefined, number>();
  const inMemory = (node: Tensor): Tensor =>
    isDense(node) && sourceOf(holderOf(node))?.name !== 'number' ? node : intern(copy(node));

  function lowerNode(node: Tensor, images: number | undefined): Tensor {
    if (node.primitive.kind !== 'kernel') return node;
    const inputs = node.inputs.map((input) => input && inMemory(input));
    const describe = directions[node.primitive.name];
    if (node.primitive.name.startsWith('attention'))
      return node.withInputs(inputs, { ...node.attributes, reduced });
    if (!describe) return node.withInputs(inputs);

    const [direction, x, y] = describe(node);
    const { activation = 0, lateResidual = 0, ...geometry } = node.attributes;
    const plan = addon.planConvolution(
      target.path,
      extended(geometry, { input: x.shape.slice(1), output: y.shape.slice(1), direction, reduced, float16 }),
    );
    const { algorithm, packedBytes, fusible, joinable, quantizedBytes, planarLanes, planarBytes } = plan;
    if (hasEpilogue(node)) {
      const filter = inputs[convolutionInputs.filter];
      const packing = extended(geometry, { algorithm, direction });
      inputs[convolutionInputs.filter] = intern(
        new Tensor(packFilter, [filter], [packedBytes], 'u8', packing),
      );
      if (alarm) inputs[convolutionInputs.alarm] = alarm;
    }
    // A GPU orders its sums to suit this batch. Outside training, an image's result must not depend on the others.
    const plannedBatch = training ? x.shape[0] : images ? Math.floor(x.shape[0] / images) : 1;
    return node.withInputs(
      Array.from(inputs),
      extended(geometry, {
        algorithm,
        activation,
        lateResidual,
        fusible: Number(fusible),
        joinable: Number(joinable),
        quantizedBytes,
        planarLanes,
        planarBytes,
        plannedBatch: Math.max(plannedBatch, 1),
      }),
    );
  }

  const lowered = rewrite(roots, (node) => {
    if (sourceOf(node)) return node;
    const images =
      node.primitive.name === 'prepareImages'
        ? node.shape[0]
        : imageCounts.get(node.inputs.find((input) => imageCounts.has(input)));
    const result = lowerNode(node, images);
    if (images) imageCounts.set(result, images);
    return result;
  });
  return lowered.map(inMemory);
}
