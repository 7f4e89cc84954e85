import type { Ranks } from '../distributed/ranks.ts';
import { full } from '../graph/sources.ts';
import type { Variable } from '../graph/variable.ts';
import { allReduceInBuckets } from '../ops/all-reduce.ts';
import { compile } from './compile.ts';
import type { EngineOptions } from './target.ts';

const bucketBytes = 2 ** 20;

/** Gives `variables` rank 0's values on every rank. All must call it, with the same kind of device. */
export async function broadcast(
  variables: readonly Variable[],
  { rank, size }: Ranks,
  engine?: EngineOptions,
): Promise<void> {
  if (size === 1) return;
  await compile(() => {
    // Adding −0 changes no bit, not even the sign of a zero.
    const summands = variables.map((variable) => (rank === 0 ? variable : full(variable.shape, -0)));
    allReduceInBuckets(summands, bucketBytes).forEach((sum, index) => {
      variables[index].update(() => sum);
    });
    return {};
  }, engine)({});
}
