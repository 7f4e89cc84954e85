import { gather, Module, parseOptions, type Tensor } from '@det/core';
import type { Backbone } from '../../network/backbone.ts';
import type {
  Architecture,
  ImageBatch,
  Network,
  Predictions,
  PredictOptions,
  Targets,
} from '../../network/network.ts';
import { createBackbone } from '../../parts/backbones/backbones.ts';
import { Trunk } from '../../parts/backbones/trunk.ts';
import { imagePyramid } from '../../parts/image-pyramid.ts';
import { squashMargins } from '../../parts/margins.ts';
import { bestScores, candidatesFor, suppress } from '../../parts/postprocess.ts';
import { Hog } from './hog.ts';
import { boxCoder, latentSvmLoss } from './latent-svm.ts';
import { Mixture } from './mixture.ts';
import { Neck } from './neck.ts';
import {
  backboneSchema,
  type DpmConfig,
  type DpmOptions,
  type HogDpmOptions,
  hogSchema,
  rootStride,
} from './options.ts';
import type { Search } from './search.ts';

/** The windows that go on to NMS. An object sets off dozens. */
const candidates = 3000;

class Dpm extends Module implements Network {
  readonly stride = 32;
  readonly nms: number;
  readonly rateShare: number;
  readonly mixture: Mixture;

  /** The `backbone`, or else the `neck`, gives maps of strides 4 and 8. */
  constructor(
    classCount: number,
    readonly config: DpmConfig,
    readonly backbone: Backbone,
    readonly neck?: Neck,
  ) {
    super();
    this.nms = config.nms;
    // Linear filters on fixed features bear far longer steps than a backbone does.
    this.rateShare = neck ? 1 : 10;
    this.mixture = new Mixture((neck ?? backbone.features[0]).channels, classCount, config);
  }

  loss(images: ImageBatch, targets: Targets): Record<string, Tensor> {
    return latentSvmLoss(this.#search(images), targets, this.config);
  }

  predict(
    images: ImageBatch,
    { threshold, classThresholds = threshold, nms, maxDetections }: PredictOptions,
  ): Predictions {
    const search = this.#search(images);
    const best = bestScores(
      squashMargins(search.scores),
      candidatesFor(maxDetections, candidates),
      classThresholds,
    );
    const boxes = boxCoder.decode(search.place(best).deltas, gather(search.windows, best.rows));
    return suppress([{ ...best, boxes }], images, { iou: nms, limit: maxDetections, minSide: 1e-2 });
  }

  #search({ pixels }: ImageBatch): Search {
    const [[, height, width], { rootSide, levelsPerOctave }] = [pixels.shape, this.config];
    const octaves = Math.max(Math.log2(Math.max(height, width) / (rootSide * rootStride)), 0);
    const factors = Array.from(
      { length: 1 + Math.floor(octaves * levelsPerOctave) },
      (_, level) => 2 ** (-level / levelsPerOctave),
    );
    const { stride } = this.backbone.features[this.backbone.features.length - 1];
    const levels = imagePyramid(pixels, factors, stride).map((image) => {
      const maps = this.backbone.forward(image);
      const [fine, coarse] = this.neck?.forward(maps) ?? maps;
      return { fine, coarse };
    });
    return this.mixture.search(levels, [width, height]);
  }
}

/**
 * Deformable part models (Felzenszwalb et al., 2010): mixtures of root and part filters slide over a pyramid of HOG
 * features, and are trained as a latent SVM.
 */
export const hogDpm: Architecture<HogDpmOptions> = (task, options) =>
  new Dpm(task.classCount, parseOptions(hogSchema(task), options, 'dpm'), new Hog());

/** The same on a pyramid of a backbone's maps (Girshick et al., 2015), which here learn with the filters. */
export const dpm: Architecture<DpmOptions> = (task, options) => {
  const config = parseOptions(backboneSchema(task), options, 'dpm');
  const trunk = new Trunk(createBackbone(config));
  return new Dpm(task.classCount, config, trunk, new Neck(trunk.features, config.channels));
};
