// What the detectors share whose RPN reads one map, of stride 16.
import { z } from 'zod';
import type { Backbone } from '../../backbones/backbone.ts';
import { backboneOptions } from '../../backbones/backbones.ts';
import { trunkLevel } from '../../backbones/trunk.ts';
import { Rpn } from '../../heads/rpn.ts';
import type { Task } from '../../network.ts';
import { Anchors, anchorRatiosSchema } from '../../parts/anchors.ts';
import { countSchema, isSmall, twoStageOptions } from './two-stage.ts';

/** The paper's sizes suit its images of 600 by 1,000 pixels. In smaller ones they would miss most objects. */
const anchorSizesFor = ({ size }: Task): number[] =>
  size >= 800 ? [128, 256, 512] : [12, 5, 2].map((parts) => Math.round(size / parts));

export const singleLevelSchema = (task: Task, smallCounts: Parameters<typeof twoStageOptions>[0]) =>
  z.object({
    ...backboneOptions(task),
    /** The square roots of the anchors' areas, in pixels. A cell has each in each ratio. */
    anchorSizes: z.array(z.number().min(2)).min(1).default(anchorSizesFor(task)),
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
  return new Rpn(backbone.features[trunkLevel(backbone)].channels, anchors, config);
}
