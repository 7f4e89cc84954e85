import { addon } from '@det/native';
import { sourceOf } from '../graph/sources.ts';
import { Tensor } from '../graph/tensor.ts';
import { holderOf, isDense } from '../graph/view.ts';
import { convolutionInputs } from '../ops/convolution.ts';
import { copy } from '../ops/elementwise.ts';
import { hasEpilogue } from './absorb.ts';
import { rewrite } from './rewrite.ts';
import { createInterner } from './simplify.ts';
import type { Target } from './target.ts';

/** For each convolution kernel: the planner's code for it, and the forward pass's input and output. */
const directions: Record<string, ((node: Tensor) => [number, Tensor, Tensor]) | undefined> = {
  convolution: (node) => [0, node.input(0), node],
  convolutionDataGradient: (node) => [1, node, node.input(0)],
  convolutionFilterGradient: (node) => [2, node.input(0), node.input(1)],
};

/** Chooses each convolution's algorithm, packs its filter, and gives every kernel dense arrays to read. */
export function lower(roots: readonly Tensor[], target: Target): Tensor[] {
  const intern = createInterner();
  const inMemory = (node: Tensor): Tensor =>
    isDense(node) && sourceOf(holderOf(node))?.name !== 'number' ? node : intern(copy(node));

  const lowered = rewrite(roots, (node) => {
    if (node.primitive.kind !== 'kernel') return node;
    const inputs = node.inputs.map((input) => input && inMemory(input));
    const describe = directions[node.primitive.name];
    if (!describe) return node.withInputs(inputs);

    const [direction, x, y] = describe(node);
    const { activation = 0, lateResidual = 0, ...geometry } = node.attributes;
    const { algorithm, packedBytes, fusible } = addon.planConvolution(target.path, {
      ...geometry,
      input: x.shape.slice(1),
      output: y.shape.slice(1),
      direction,
      reduced: Number(target.precision === 'auto'),
    });
    if (hasEpilogue(node)) {
      const filter = inputs[convolutionInputs.filter];
      const packing = { ...geometry, algorithm, direction };
      inputs[convolutionInputs.filter] = intern(
        new Tensor({ kind: 'kernel', name: 'packFilter' }, [filter], [packedBytes], 'u8', packing),
      );
    }
    return node.withInputs(inputs, {
      ...geometry,
      algorithm,
      activation,
      lateResidual,
      fusible: Number(fusible),
    });
  });
  return lowered.map(inMemory);
}
