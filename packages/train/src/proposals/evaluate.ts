import { parseOptions } from '@det/core';
import { functionSchema, selectiveSearchSchema } from '@det/core/internal';
import { type Detector, proposeRegions } from '@det/models';
import pMap from 'p-map';
import { z } from 'zod';
import { type Dataset, imageOf, type Sample, selectSplit } from '../data/dataset.ts';
import { type ProposalMetrics, RecallTally, recallSchema } from './recall.ts';

/** Enough to keep 64 cores searching. */
const imagesInFlight = 16;

const schema = recallSchema.extend({
  /** The split to score on: 'train', 'val', 'test' or 'all'. */
  split: z.string().default('val'),
  /** A two-stage detector, whose regions are scored: for Faster R-CNN, those of its RPN. */
  model: z
    .custom<Pick<Detector, 'propose' | 'network'>>(
      (value) => typeof (value as Partial<Detector> | null)?.propose === 'function',
      'a detector',
    )
    .optional(),
  /** Selective Search's, when there is no model. */
  threads: selectiveSearchSchema.shape.threads,
  /** Receives how many of the images are done. */
  onProgress: functionSchema<(progress: { done: number; total: number }) => void>().optional(),
});

export type EvaluateProposalsOptions = z.input<typeof schema>;

/**
 * The recall of a split's proposals, which caps that of any detector that judges them. They are a model's own, or
 * else the samples' (see `withProposals`), or else Selective Search's. Classes play no part in the matching.
 *
 * @example
 * const { counts } = await evaluateProposals(data, { split: 'test', counts: [300] });
 * console.log(counts[0].recall, counts[0].averageRecall);
 */
export async function evaluateProposals(
  data: Dataset,
  options: EvaluateProposalsOptions = {},
): Promise<ProposalMetrics> {
  const { split, model, threads, onProgress, ...settings } = parseOptions(
    schema,
    options,
    'evaluateProposals',
  );
  const samples = selectSplit(data, split);
  const tally = new RecallTally(settings);
  const propose = async (sample: Sample): Promise<Float32Array> => {
    if (!model) {
      return (
        sample.proposals ??
        proposeRegions(await imageOf(sample), { count: Math.max(...settings.counts), threads })
      );
    }
    const taken = model.network.proposals?.detection;
    return taken && sample.proposals
      ? sample.proposals.subarray(0, 4 * taken)
      : model.propose(await imageOf(sample));
  };
  let done = 0;
  const score = async (sample: Sample, index: number) => {
    tally.add(index, sample, await propose(sample));
    done++;
    onProgress?.({ done, total: samples.length });
  };
  await pMap(samples, score, { concurrency: imagesInFlight });
  return tally.metrics(data.classes);
}
