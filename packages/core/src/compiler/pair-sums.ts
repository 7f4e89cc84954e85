import { Tensor } from '../graph/tensor.ts';
import { collapse, holderOf, isDense, type View, viewOf } from '../graph/view.ts';
import { factorsUnder } from './absorb.ts';
import { listOf, rewrite } from './rewrite.ts';

const moments = { kind: 'kernel', name: 'moments' } as const;

/** The sums of `terms` and of their product with `factor`, over the same axis. */
interface Pair {
  sums: [plain: Tensor, ofProducts: Tensor];
  terms: Tensor;
  factor: Tensor;
}

const isSum = (node: Tensor): boolean => node.primitive.name === 'reduce' && !node.attributes.maximum;
const keyOf = (rows: Tensor): string => `${holderOf(rows).id} ${rows.shape}`;

function findPairs(roots: readonly Tensor[]): Pair[] {
  const sums = listOf(roots).filter((node) => isSum(node) && isDense(node.input(0)));
  const unpaired = new Map(sums.map((sum) => [keyOf(sum.input(0)), sum]));
  const pairs: Pair[] = [];
  for (const ofProducts of sums) {
    // Each sum joins one pair at most.
    if (!unpaired.has(keyOf(ofProducts.input(0)))) continue;
    const factors = factorsUnder(ofProducts) ?? [];
    for (const [index, terms] of factors.entries()) {
      const factor = factors[1 - index];
      const sum = unpaired.get(keyOf(terms));
      // A factor that is made later may depend on the plain sum.
      if (!sum || holderOf(factor).id > sum.id) continue;
      unpaired.delete(keyOf(terms));
      unpaired.delete(keyOf(ofProducts.input(0)));
      pairs.push({ sums: [sum, ofProducts], terms, factor });
      break;
    }
  }
  return pairs;
}

/** If `rows` [outer, length, inner] is some x less its first value along the middle axis, that x. */
function uncentred(rows: Tensor): Tensor | undefined {
  const difference = holderOf(rows);
  if (difference.primitive.name !== 'sub' || !isDense(difference.input(0))) return undefined;
  const x = difference.input(0);
  const [, length, inner] = rows.shape;
  const describe = (view: View): string => {
    const { source, offset, shape, strides } = collapse(view);
    return [source.id, offset, shape, strides].join(' ');
  };
  const first = { source: holderOf(x), offset: 0, shape: rows.shape, strides: [length * inner, 0, 1] };
  return describe(viewOf(difference.input(1))) === describe(first) ? x : undefined;
}

/** Joins a sum with a sum of products of the same values into one pass. Norms have such a pair in each direction. */
export function pairSums(roots: readonly Tensor[]): readonly Tensor[] {
  const pairs = new Map(findPairs(roots).flatMap((pair) => pair.sums.map((sum) => [sum, pair] as const)));
  if (pairs.size === 0) return roots;
  const rebuilt = new Map<Tensor, Tensor>();
  const joined = new Map<Pair, Tensor>();

  function join({ terms, factor }: Pair): Tensor {
    const x = holderOf(terms) === holderOf(factor) ? uncentred(terms) : undefined;
    const inputs = (x ? [x] : [terms, factor]).map((input) =>
      (rebuilt.get(holderOf(input)) as Tensor).reshape(terms.shape),
    );
    return new Tensor(moments, inputs, [2, terms.shape[0], terms.shape[2]], 'f32');
  }

  return rewrite(roots, (node, _, original) => {
    const pair = pairs.get(original);
    let result = node;
    if (pair) {
      const both = joined.get(pair) ?? join(pair);
      joined.set(pair, both);
      const half = pair.sums.indexOf(original);
      result = both.slice(0, half, half + 1).reshape(node.shape);
    }
    rebuilt.set(original, result);
    return result;
  });
}
