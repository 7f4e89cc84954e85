import { concat, gather, IGNORED, nms, type Tensor, topK, where } from '@det/core';
import type { Regions, Targets } from '../../network/network.ts';
import { matchFrom } from '../matching.ts';
import { sampleBalanced } from '../sampling.ts';
import { type RegionScores, regionLosses } from './region-scores.ts';

/** Regions to train on. */
export interface SampledRegions extends Regions {
  /** i32 [N, R]: each one's object among the targets, and negative for none. */
  matches: Tensor;
}

/** Every proposal, and then every true box. One is on an object from IoU 0.5, and is not valid in a crowd. */
function matchRegions(proposals: Regions, targets: Targets): SampledRegions {
  const boxes = concat([proposals.boxes, targets.boxes], 1);
  const exists = concat([proposals.valid, targets.labels.greaterEqual(0)], 1);
  const matches = where(exists, matchFrom(0.5, boxes, targets), IGNORED);
  return { boxes, valid: matches.greater(IGNORED), matches };
}

/** The regions at `rows` i32 [N, K], which are padded with −1. */
const pickRegions = ({ boxes, matches }: SampledRegions, rows: Tensor): SampledRegions => ({
  boxes: gather(boxes, rows),
  valid: rows.greaterEqual(0),
  matches: gather(matches, rows),
});

/** The first `count` of each image's regions that lie on an object. */
export const positiveRegions = (sampled: SampledRegions, count: number): SampledRegions =>
  pickRegions(sampled, topK(sampled.matches.greaterEqual(0), Math.min(count, sampled.matches.shape[1]), 0));

/**
 * Draws `count` regions an image, those on objects first, and up to a quarter of them so. The true boxes join the
 * proposals. Background that overlaps no object by the IoU `backgroundFrom` is drawn only to make up the count.
 */
export function sampleRegions(
  proposals: Regions,
  targets: Targets,
  count: number,
  { backgroundFrom = 0 }: { backgroundFrom?: number } = {},
): SampledRegions {
  const all = matchRegions(proposals, targets);
  const preferred =
    backgroundFrom > 0 ? matchFrom(backgroundFrom, all.boxes, targets).greaterEqual(0) : undefined;
  const options = { count, positiveFraction: 0.25, stream: 1, preferred };
  return pickRegions(all, sampleBalanced(all.matches, targets.seeds, options));
}

/**
 * Online hard example mining (Shrivastava et al., 2016): the `count` regions of each image with the highest loss,
 * of which no two overlap by more than IoU 0.7. `lossOf` gives [N, R], and no gradient flows through it.
 */
export function mineRegions(
  proposals: Regions,
  targets: Targets,
  count: number,
  lossOf: (regions: SampledRegions) => Tensor,
): SampledRegions {
  const all = matchRegions(proposals, targets);
  const [, total] = all.valid.shape;
  const ranked = pickRegions(all, topK(where(all.valid, lossOf(all), -Infinity), total));
  const groups = ranked.valid.sub(1).cast('i32');
  return pickRegions(ranked, nms(ranked.boxes, groups, { iou: 0.7, limit: Math.min(count, total) }));
}

/** The regions to train on: a random sample or, with `hardExamples`, those where `regionLosses` of `score` is highest. */
export function chooseRegions(
  proposals: Regions,
  targets: Targets,
  options: { sampledRegions: number; hardExamples: boolean; backgroundFrom?: number },
  score: (regions: Regions) => RegionScores,
  beta?: number,
): SampledRegions {
  if (!options.hardExamples) return sampleRegions(proposals, targets, options.sampledRegions, options);
  return mineRegions(proposals, targets, options.sampledRegions, (regions) => {
    const each = regionLosses(score(regions), regions, targets, beta);
    return each.class.add(each.box);
  });
}
