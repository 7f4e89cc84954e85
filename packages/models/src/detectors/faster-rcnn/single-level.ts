// What the detectors share whose RPN reads one map, of stride 16.
import { z } from 'zod';
import type { Backbone } from '../../network/backbone.ts';
import type { Task } from '../../network/network.ts';
import { type AnchorSize, clusterAnchors, stretchedSizes } from '../../parts/anchor-clustering.ts';
import { Anchors, anchorRatiosSchema } from '../../parts/anchors.ts';
import { backboneOptions } from '../../parts/backbones/backbones.ts';
import { trunkLevel } from '../../parts/backbones/trunk.ts';
import { priorBias } from '../../parts/focal.ts';
import { Rpn } from '../../parts/heads/rpn.ts';
import { countSchema, isSmall, twoStageOptions } from './two-stage.ts';

const smallestAnchor = 2;

/**
 * The paper's sizes suit its images of 600 by 1,000 pixels. In smaller ones they would miss most objects, so there
 * they are clusters of the training boxes' sizes, or else shares of the image.
 */
function anchorSizesFor({ size, samples = [] }: Task): number[] {
  if (size >= 800) return [128, 256, 512];
  const squares = samples.flatMap((sample) => {
    const aspect = Math.min(sample.width, sample.height) / Math.max(sample.width, sample.height);
    return stretchedSizes([sample], size).map(([width, height]): AnchorSize => {
      const side = Math.sqrt(width * height * aspect);
      return [side, side];
    });
  });
  if (squares.length === 0) return [12, 5, 2].map((parts) => Math.round(size / parts));
  return clusterAnchors(squares, 3).anchors.map(([side]) => Math.max(Math.round(side), smallestAnchor));
}

export const singleLevelSchema = (task: Task, smallCounts: Parameters<typeof twoStageOptions>[0]) =>
  z.object({
    ...backboneOptions(task),
    /**
     * The square roots of the anchors' areas, in pixels. A cell has each in each ratio. Under size 800, the default
     * is three clusters of the sizes in `samples`, or else 1/12, 1/5 and 1/2 of the size.
     */
    anchorSizes: z
      .array(z.number().min(smallestAnchor))
      .min(1)
      .default(() => anchorSizesFor(task)),
    /** The anchors' heights over their widths. */
    anchorRatios: anchorRatiosSchema,
    /** The width of the RPN's hidden layer. */
    rpnWidth: z
      .int()
      .min(1)
      .max(4096)
      .default(isSmall(task) ? 256 : 512),
    /** How many of the best anchors go on to the RPN's NMS. */
    candidates: countSchema().default(isSmall(task) ? 1500 : 6000),
    ...twoStageOptions(
      isSmall(task) ? smallCounts : { proposals: 300, trainingProposals: 2000, sampledRegions: 128 },
    ),
  });

export function createRpn(backbone: Backbone, config: z.output<ReturnType<typeof singleLevelSchema>>): Rpn {
  const anchors = new Anchors({ sizes: [config.anchorSizes], ratios: config.anchorRatios });
  // From the paper's start, at even odds with tiny weights, a short run never ranks the rarer objects high.
  const objectness = { deviation: Math.sqrt(1 / config.rpnWidth), bias: priorBias(0.05) };
  return new Rpn(backbone.features[trunkLevel(backbone)].channels, anchors, { ...config, objectness });
}
