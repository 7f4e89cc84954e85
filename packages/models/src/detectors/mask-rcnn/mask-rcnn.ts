import { countRows, parseOptions, type Tensor } from '@det/core';
import { z } from 'zod';
import type { FieldSettings } from '../../fields/field.ts';
import type {
  Architecture,
  ImageBatch,
  Predictions,
  PredictOptions,
  Regions,
  Targets,
  Task,
} from '../../network/network.ts';
import { mapDetections } from '../../parts/heads/region-convolutions.ts';
import { positiveRegions, type SampledRegions } from '../../parts/heads/region-sampling.ts';
import { MaskHead, maskPooledSide, maskSide } from '../../parts/masks/mask-head.ts';
import { FasterRcnn, fasterRcnnSchema, headNormsOf } from '../faster-rcnn/faster-rcnn.ts';
import { countSchema, isSmall } from '../faster-rcnn/two-stage.ts';

const schemaFor = (task: Task) =>
  fasterRcnnSchema(task).extend({
    /** The width of the mask head. */
    maskChannels: z
      .int()
      .min(1)
      .max(4096)
      .default(isSmall(task) ? 64 : 256),
    /** How many 3×3 convolutions the mask head has. */
    maskDepth: z.int().min(1).max(16).default(4),
    /** The most regions of an image that the mask loss reads. The paper reads all 128 positives of its 512. */
    maskRegions: countSchema().default(isSmall(task) ? 16 : 128),
    /** False gives torchvision's form: RoIAlign and targets without the half-pixel shift, and pasting on whole pixels. */
    aligned: z.boolean().default(true),
  });

export type MaskRcnnOptions = z.input<ReturnType<typeof schemaFor>>;
type Config = z.output<ReturnType<typeof schemaFor>>;

class MaskRcnn extends FasterRcnn<Config> {
  readonly learnsFrom = ['boxes', 'masks'] as const;
  readonly fieldSettings: FieldSettings;
  readonly maskHead: MaskHead;

  constructor(classCount: number, config: Config) {
    super(classCount, config);
    this.fieldSettings = { snapsMasks: !config.aligned };
    this.maskHead = new MaskHead(config.channels, classCount, {
      width: config.maskChannels,
      depth: config.maskDepth,
      createNorm: headNormsOf(config),
    });
  }

  protected override headLoss(
    pyramid: readonly Tensor[],
    sampled: SampledRegions,
    targets: Targets,
  ): Record<string, Tensor> {
    const { maskRegions, aligned } = this.config;
    const positives = positiveRegions(sampled, maskRegions);
    return {
      ...super.headLoss(pyramid, sampled, targets),
      mask: this.maskHead.loss(this.pool(pyramid, positives, maskPooledSide), positives, targets, aligned),
    };
  }

  /** Masks are predicted for the final boxes, not for the proposals. */
  protected override detect(
    pyramid: readonly Tensor[],
    proposals: Regions,
    images: ImageBatch,
    options: PredictOptions,
  ): Predictions {
    const found = super.detect(pyramid, proposals, images, options);
    const masks = mapDetections(found, ({ classes, ...regions }) => {
      const pooled = this.pool(pyramid, regions, maskPooledSide);
      const logits = this.maskHead.forward(pooled, classes.reshape([-1]), countRows(classes));
      return logits.sigmoid().reshape([...classes.shape, maskSide, maskSide]);
    });
    return { ...found, masks };
  }
}

/** Mask R-CNN (He et al., 2017): Faster R-CNN on a feature pyramid, with a head that gives each detection a mask. */
export const maskRcnn: Architecture<MaskRcnnOptions> = (task, options) =>
  new MaskRcnn(task.classCount, parseOptions(schemaFor(task), options, 'mask-rcnn'));
