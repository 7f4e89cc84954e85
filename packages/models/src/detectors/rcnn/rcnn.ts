import { boxCentres, boxesFromCentres, boxSizes, full, parseOptions, roiAlign, type Tensor } from '@det/core';
import { z } from 'zod';
import type { Backbone } from '../../network/backbone.ts';
import type { Architecture, Regions, Task } from '../../network/network.ts';
import { backboneOptions, backboneTraits, createBackbone } from '../../parts/backbones/backbones.ts';
import { Trunk } from '../../parts/backbones/trunk.ts';
import { isPapersBackbone, regionOptions, stageOptions } from './options.ts';
import { StagedHead } from './staged-head.ts';
import { StagedNetwork } from './staged-network.ts';

const papers = { proposals: 2000, sampledRegions: 32, backgroundFrom: 0, headWidth: 4096, dropout: 0.5 };
const light = { ...papers, proposals: 500, sampledRegions: 64, headWidth: 512, dropout: 0 };

function schemaFor(task: Task, options?: { backbone?: string }) {
  const isPapers = isPapersBackbone(options);
  const { frozenStages } = backboneOptions(task);
  return z.object({
    ...regionOptions(task, isPapers ? papers : light),
    ...stageOptions(0.6),
    /** How many of the backbone's stages do not train. The stem is the first. */
    frozenStages: isPapers ? frozenStages.unwrap().default(0) : frozenStages,
    /** The side to which a region is warped, in pixels. */
    cropSize: z
      .int()
      .min(32)
      .max(1024)
      .default(backboneTraits(options).denseLayers?.cropSize ?? 64),
    /** The share of `cropSize`, at each edge, that shows the region's surroundings. The paper has 16 pixels of 227. */
    context: z
      .number()
      .min(0)
      .max(0.4)
      .default(16 / 227),
    /** Where the backbone ends. A small crop has too few cells left at stride 32. */
    featureStride: z.literal([16, 32]).default(isPapers ? 32 : 16),
  });
}

type Schema = ReturnType<typeof schemaFor>;
export type RcnnOptions = z.input<Schema>;

/**
 * Each region of `pixels` [N, H, W, 3] with its surroundings, stretched to [N·R, cropSize, cropSize, 3]. What lies
 * outside the image is 0, which is the mean colour.
 */
export function warpRegions(
  pixels: Tensor,
  { boxes, valid }: Regions,
  { cropSize, context }: { cropSize: number; context: number },
): Tensor {
  const widened = boxesFromCentres(boxCentres(boxes), boxSizes(boxes).div(1 - 2 * context));
  return roiAlign([pixels], widened, valid.sub(1).cast('i32'), { size: cropSize, scales: [1], samples: 1 });
}

/** About as many as a batch of eight photos has. */
const pixelsAtOnce = 2 ** 21;

class Rcnn extends StagedNetwork<z.output<Schema>> {
  /** Warping would undo any change of scale. */
  readonly augmentation = { scale: [1, 1] as [number, number] };
  readonly backbone: Backbone;
  readonly head: StagedHead;
  protected readonly regionsAtOnce = Math.ceil(pixelsAtOnce / this.config.cropSize ** 2);

  constructor(classCount: number, config: z.output<Schema>) {
    super(config, { svm: 1.2, regression: 0.1 });
    const whole = createBackbone(config);
    this.backbone = config.featureStride === 16 ? new Trunk(whole) : whole;
    const { shape } = this.#describe(full([1, config.cropSize, config.cropSize, 3], 0));
    this.head = new StagedHead(shape.slice(1), config.headWidth, classCount);
  }

  protected poolerOf(pixels: Tensor): (regions: Regions) => Tensor {
    return (regions) => this.#describe(warpRegions(pixels, regions, this.config));
  }

  #describe(crops: Tensor): Tensor {
    const { backbone } = this;
    // The published fc6 reads the 6×6 cells of the classifier's own padding.
    if (backbone.forwardAsClassifier && this.config.cropSize >= 224)
      return backbone.forwardAsClassifier(crops);
    return backbone.forward(crops)[backbone.features.length - 1];
  }
}

/** R-CNN (Girshick et al., 2014): each proposal is warped to a square, and goes through the whole network alone. */
export const rcnn: Architecture<RcnnOptions> = (task, options) =>
  new Rcnn(task.classCount, parseOptions(schemaFor(task, options), options, 'rcnn'));
