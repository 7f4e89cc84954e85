import { type Box, DetError, parseOptions } from '@det/core';
import { z } from 'zod';
import type { Sample } from '../data/dataset.ts';
import { evaluateDefaults } from '../defaults.ts';
import { mean } from '../metrics/metrics.ts';

export const recallSchema = z.object({
  /** Each gives figures for that many of an image's best proposals. */
  counts: z
    .array(z.int().min(1).max(100_000))
    .min(1)
    .default([...evaluateDefaults.counts]),
  /** The IoUs at which recall is given. */
  ious: z.array(z.number().gt(0).max(1)).min(1).default([0.5, 0.7]),
});

/** How well `count` proposals an image cover the objects. Figures are fractions, or null with no objects. */
export interface RecallFigures {
  count: number;
  /** For each of `ious`, the share of the objects that some proposal overlaps by at least that much. */
  recall: (number | null)[];
  /** Recall's mean over the IoUs 0.5, 0.55, … 0.95. */
  averageRecall: number | null;
  /** The mean over the classes of the mean of each object's highest IoU: the MABO of Selective Search's paper. */
  meanBestOverlap: number | null;
}

export interface ProposalMetrics {
  ious: number[];
  /** How many objects there were to cover. Crowds and difficult objects are not counted. */
  objects: number;
  /** How many proposals an image had on average, up to the largest count. */
  proposals: number;
  /** By rising count. */
  counts: RecallFigures[];
  /** In the order of the data set's classes. */
  classes: { name: string; objects: number; counts: RecallFigures[] }[];
}

/** One object's highest IoU with any of the first proposals, for each count. */
interface Coverage {
  classId: number;
  best: number[];
}

const averagedIous = Array.from({ length: 10 }, (_, step) => (50 + 5 * step) / 100);

function bestOverlaps({ x1, y1, x2, y2 }: Box, boxes: Float32Array, counts: readonly number[]): number[] {
  let [at, best] = [0, 0];
  return counts.map((count) => {
    for (const end = Math.min(4 * count, boxes.length); at < end; at += 4) {
      const width = Math.min(x2, boxes[at + 2]) - Math.max(x1, boxes[at]);
      const height = Math.min(y2, boxes[at + 3]) - Math.max(y1, boxes[at + 1]);
      if (width <= 0 || height <= 0) continue;
      const areas = (x2 - x1) * (y2 - y1) + (boxes[at + 2] - boxes[at]) * (boxes[at + 3] - boxes[at + 1]);
      best = Math.max(best, (width * height) / (areas - width * height));
    }
    return best;
  });
}

/** Gathers recall an image at a time, so that no image's proposals have to be kept. */
export class RecallTally {
  readonly #counts: number[];
  readonly #ious: number[];
  /** By image, so that the order in which images finish changes no sum. */
  readonly #images: { proposals: number; objects: Coverage[] }[] = [];

  constructor({ counts, ious }: z.output<typeof recallSchema>) {
    this.#counts = [...new Set(counts)].sort((a, b) => a - b);
    this.#ious = ious;
  }

  add(index: number, { objects }: Pick<Sample, 'objects'>, boxes: Float32Array): void {
    this.#images[index] = {
      proposals: Math.min(boxes.length / 4, Math.max(...this.#counts)),
      objects: objects
        .filter(({ crowd, difficult }) => !crowd && !difficult)
        .map(({ classId, box, unclipped = box }) => ({
          classId,
          best: bestOverlaps(unclipped, boxes, this.#counts),
        })),
    };
  }

  #figures(byClass: readonly Coverage[][]): RecallFigures[] {
    const all = byClass.flat();
    return this.#counts.map((count, at) => {
      const recallAt = (iou: number) => mean(all.map(({ best }) => Number(best[at] >= iou)));
      return {
        count,
        recall: this.#ious.map(recallAt),
        averageRecall: mean(averagedIous.map(recallAt)),
        meanBestOverlap: mean(byClass.map((objects) => mean(objects.map(({ best }) => best[at])))),
      };
    });
  }

  metrics(classes: readonly string[]): ProposalMetrics {
    const byClass = classes.map((): Coverage[] => []);
    const all = this.#images.flatMap(({ objects }) => objects);
    for (const object of all) byClass[object.classId].push(object);
    return {
      ious: this.#ious,
      objects: all.length,
      proposals: mean(this.#images.map(({ proposals }) => proposals)) ?? 0,
      counts: this.#figures(byClass),
      classes: byClass.map((objects, classId) => ({
        name: classes[classId],
        objects: objects.length,
        counts: this.#figures([objects]),
      })),
    };
  }
}

const scoreSchema = recallSchema.extend({
  /** The data set's class names, which every `classId` indexes. */
  classes: z.array(z.string()),
});

export type RecallOptions = z.input<typeof scoreSchema>;

/**
 * How well proposals cover the labelled objects. One proposal may cover several.
 *
 * @param proposals For each of `samples`, x1, y1, x2, y2 of each box in pixels, best first.
 */
export function scoreProposals(
  samples: readonly Pick<Sample, 'objects'>[],
  proposals: readonly Float32Array[],
  options: RecallOptions,
): ProposalMetrics {
  const { classes, ...settings } = parseOptions(scoreSchema, options, 'scoreProposals');
  if (proposals.length !== samples.length || proposals.some(({ length }) => length % 4 !== 0)) {
    throw new DetError(
      'bad-option',
      `scoreProposals: expected ${samples.length} lists of proposals, one an image, with 4 numbers a box.`,
    );
  }
  const tally = new RecallTally(settings);
  for (const [index, sample] of samples.entries()) tally.add(index, sample, proposals[index]);
  return tally.metrics(classes);
}
