// Slower ways to find more: each view goes through the network several times, and near boxes vote.

import { iouOf } from '@det/core';
import { z } from 'zod';
import type { TestTime } from '../../network/network.ts';
import type { Variation } from '../../network/preprocessing.ts';
import type { Detection } from '../detections.ts';
import { keepBest } from './overlaps.ts';

export const testTimeSchema = z.object({
  /**
   * Detects at each of up to 8 factors, from 0.25 to 4, on the model's size. A model of a fixed size shrinks the
   * image on its canvas, and takes no factor above 1.
   */
  scales: z.array(z.number().min(0.25).max(4)).min(1).max(8).optional(),
  /**
   * Also detects in the mirrored image. Leave it off where left and right matter. Keypoints swap with their twins,
   * and need to have them.
   */
  flip: z.boolean().optional(),
  /**
   * Moves each box to the mean of the boxes of its class that overlap it from IoU 0.5, weighted by their scores.
   * Each pass's best 1,000 or more vote, also those that NMS drops.
   */
  vote: z.boolean().optional(),
});

/** The default, unless a network has its own. */
export const singlePass: TestTime = { scales: [1], flip: false, vote: false };

export const variationsOf = ({ scales, flip }: TestTime): Variation[] =>
  [...new Set(scales)].flatMap((zoom) =>
    (flip ? [false, true] : [false]).map((mirrored) => ({ zoom, mirrored })),
  );

/** A box votes from this IoU (Gidaris and Komodakis, 2015). */
const votingIou = 0.5;
/** Among several passes, boxes that overlap more are one object, even for a network that needs no NMS. */
export const repeatIou = 0.7;

/** What a pass keeps, for `limit` detections in the end. To vote, it keeps all that NMS would drop. */
export const passSettings = ({ vote, nms }: TestTime & { nms: number }, limit: number) =>
  vote ? { nms: 1, maxDetections: Math.max(4 * limit, 1000) } : { nms, maxDetections: limit };

function votedBox({ box }: Detection, near: readonly Detection[]): Detection['box'] {
  const voters = near.filter((other) => iouOf(box, other.box) >= votingIou);
  const total = voters.reduce((sum, { score }) => sum + score, 0);
  const edge = (name: keyof typeof box): number =>
    voters.reduce((sum, voter) => sum + ((voter.box[name] - box[name]) * voter.score) / total, box[name]);
  return total > 0 ? { x1: edge('x1'), y1: edge('y1'), x2: edge('x2'), y2: edge('y2') } : box;
}

/** One list, best first, from the detections of a view's passes. An object has its best score, and that one's fields. */
export function mergePasses(passes: Detection[][], { vote, nms }: TestTime & { nms: number }): Detection[] {
  if (passes.length === 1 && !vote) return passes[0];
  // Boxes that vote for each other would end up as one box, reported twice.
  return keepBest(passes.flat(), Math.min(nms, vote ? votingIou : repeatIou)).map(({ best, near }) =>
    vote ? { ...best, box: votedBox(best, near) } : best,
  );
}
