import { isFormula, storedUnder } from '../graph/formula.ts';
import { nodesOf } from '../graph/order.ts';
import type { Tensor } from '../graph/tensor.ts';
import { Variable } from '../graph/variable.ts';
import { convolutionInputs } from './convolution.ts';

/** One use of a weight in a convolution without groups, which a dense layer is too. */
export interface Layer {
  readonly node: Tensor;
  /** [filters, …], where the values of a filter cycle through the input's channels. */
  readonly weight: Variable;
  /** Whether it skips padding or needless tiles, so that its input may hold anything there. */
  readonly skips: boolean;
}

/** The largest variable that a filter is computed from, as when a norm is folded into it. */
export function weightOf(filter: Tensor): Variable | undefined {
  if (nodesOf([filter], isFormula).some(({ primitive }) => primitive.name === 'argument')) return undefined;
  const [largest] = storedUnder([filter])
    .filter((node) => node instanceof Variable)
    .sort((a, b) => b.size - a.size);
  const fits = largest?.shape.length > 1 && largest.size / largest.shape[0] === filter.size / filter.shape[0];
  return fits ? largest : undefined;
}

export const skipsWork = ({ inputs }: Tensor): boolean =>
  Boolean(inputs[convolutionInputs.count] ?? inputs[convolutionInputs.needed]);

/** The layers of a traced graph, in their order. */
export function layersOf(roots: readonly Tensor[]): Layer[] {
  return nodesOf(roots).flatMap((node) => {
    const isLayer = node.primitive.name === 'convolution' && node.attributes.groups === 1;
    const weight = isLayer && weightOf(node.input(convolutionInputs.filter));
    return weight ? { node, weight, skips: skipsWork(node) } : [];
  });
}
