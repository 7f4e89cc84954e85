import { parseOptions, type Tensor } from '@det/core';
import { z } from 'zod';
import type { FieldSettings } from '../../fields/field.ts';
import { cocoKeypoints, keypointLayoutSchema } from '../../fields/keypoint-layout.ts';
import type {
  Architecture,
  ImageBatch,
  Predictions,
  PredictOptions,
  Regions,
  Targets,
  Task,
} from '../../network/network.ts';
import { backboneTraits } from '../../parts/backbones/backbones.ts';
import { mapDetections } from '../../parts/heads/region-convolutions.ts';
import { positiveRegions, type SampledRegions } from '../../parts/heads/region-sampling.ts';
import { KeypointHead, keypointPooledSide } from '../../parts/keypoints/keypoint-head.ts';
import { FasterRcnn, fasterRcnnSchema, headNormsOf } from '../faster-rcnn/faster-rcnn.ts';
import { countSchema } from '../faster-rcnn/two-stage.ts';

const schemaFor = (task: Task) =>
  fasterRcnnSchema(task).extend({
    /** The points' names and skeleton. By default, the data set's, or else COCO's. */
    keypoints: keypointLayoutSchema.default(task.keypoints ?? cocoKeypoints),
    /** The width of the keypoint head. */
    keypointChannels: z.int().min(1).max(4096).default(512),
    /** How many 3×3 convolutions the keypoint head has. */
    keypointDepth: z.int().min(1).max(16).default(8),
    /** The most regions of an image that the keypoint loss reads. The paper reads all 128 positives of its 512. */
    keypointRegions: countSchema().default(128),
    /** False gives torchvision's form: RoIAlign without the half-pixel shift, and points on the centres of pixels. */
    aligned: z.boolean().default(true),
  });

export type KeypointRcnnOptions = z.input<ReturnType<typeof schemaFor>>;
type Config = z.output<ReturnType<typeof schemaFor>>;

/** On a small backbone, the paper's pyramid and heads would take nearly all of the time. */
const lightDefaults: KeypointRcnnOptions = {
  channels: 64,
  headWidth: 256,
  proposals: 300,
  trainingProposals: 500,
  sampledRegions: 64,
  keypointChannels: 64,
  keypointRegions: 16,
};

class KeypointRcnn extends FasterRcnn<Config> {
  readonly learnsFrom = ['boxes', 'keypoints'] as const;
  readonly fieldSettings: FieldSettings;
  readonly keypointHead: KeypointHead;

  constructor(classCount: number, config: Config) {
    super(classCount, config);
    const { keypoints } = config;
    this.fieldSettings = { keypoints };
    this.keypointHead = new KeypointHead(config.channels, keypoints.names.length, {
      width: config.keypointChannels,
      depth: config.keypointDepth,
      createNorm: headNormsOf(config),
    });
  }

  protected override headLoss(
    pyramid: readonly Tensor[],
    sampled: SampledRegions,
    targets: Targets,
  ): Record<string, Tensor> {
    const positives = positiveRegions(sampled, this.config.keypointRegions);
    return {
      ...super.headLoss(pyramid, sampled, targets),
      keypoint: this.keypointHead.loss(this.pool(pyramid, positives, keypointPooledSide), positives, targets),
    };
  }

  /** Points are predicted for the final boxes, not for the proposals. */
  protected override detect(
    pyramid: readonly Tensor[],
    proposals: Regions,
    images: ImageBatch,
    options: PredictOptions,
  ): Predictions {
    const found = super.detect(pyramid, proposals, images, options);
    const keypoints = mapDetections(found, (group) =>
      this.keypointHead.predict(this.pool(pyramid, group, keypointPooledSide), group, !this.config.aligned),
    );
    return { ...found, keypoints };
  }
}

/** Keypoint R-CNN (He et al., 2017): Faster R-CNN on a feature pyramid, with a head that gives each point a heat map. */
export const keypointRcnn: Architecture<KeypointRcnnOptions> = (task, options) => {
  const defaults = backboneTraits(options).isLarge ? {} : lightDefaults;
  return new KeypointRcnn(
    task.classCount,
    parseOptions(schemaFor(task), { ...defaults, ...options }, 'keypoint-rcnn'),
  );
};
