import { countUses } from '../graph/order.ts';
import type { Tensor } from '../graph/tensor.ts';
import { holderOf } from '../graph/view.ts';
import { convolutionInputs } from '../ops/convolution.ts';
import { skipsWork } from '../ops/layers.ts';
import { listOf, rewrite } from './rewrite.ts';

/** The limit of native/cpu/convolution/joined.h. */
const mostMaps = 16;

/** Lets a pointwise layer read the maps of a concatenation where they lie, if nothing else needs them joined. */
export function skipJoins(roots: Tensor[]): Tensor[] {
  const nodes = listOf(roots).filter(({ primitive }) => primitive.kind !== 'view');
  const uses = countUses(roots, nodes, holderOf);
  const readsJoin = (node: Tensor): boolean => {
    if (!node.attributes.joinable || skipsWork(node)) return false;
    const [x, join] = [node.input(0), holderOf(node.input(0))];
    const joinsChannels = join.primitive.name === 'concat' && join.shape[1] === x.shape[3];
    return joinsChannels && uses.get(join) === 1 && join.inputs.length <= mostMaps;
  };
  const readers = new Set(nodes.filter(readsJoin));
  if (readers.size === 0) return roots;
  return rewrite(roots, (node, _, original) => {
    if (!readers.has(original)) return node;
    const x = node.input(0);
    const [first, ...others] = (holderOf(x).inputs as Tensor[]).map((map) =>
      map.reshape(x.shape.with(3, map.shape[1])),
    );
    const fixed = Array.from({ length: convolutionInputs.joined }, (_, index) => node.inputs[index]);
    return node.withInputs([...fixed.with(0, first), ...others]);
  });
}
