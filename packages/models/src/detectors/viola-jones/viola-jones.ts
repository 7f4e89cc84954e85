import { concat, DetError, full, Module, parseOptions, scanCascade, type Tensor, where } from '@det/core';
import { advice } from '@det/core/wording';
import type { Backbone } from '../../network/backbone.ts';
import type { ImageBatch, Network, Predictions, PredictOptions, Task } from '../../network/network.ts';
import type { Stage } from '../../network/stage.ts';
import { suppress } from '../../parts/postprocess.ts';
import { Cascade } from './cascade.ts';
import { boostingStage } from './fitting.ts';
import { schema, type ViolaJonesConfig, type ViolaJonesOptions } from './options.ts';

/** Whole grey levels on 0–255, by BT.601's weights in 15 bits, which round as OpenCV's do. */
class GreyLevels extends Module implements Backbone {
  readonly features = [{ channels: 1, stride: 1 }];
  readonly normalisation = { mean: [0, 0, 0], deviation: [1, 1, 1] };

  forward(pixels: Tensor): Tensor[] {
    const [red, green, blue] = [9798, 19235, 3735].map((weight, channel) =>
      pixels.slice(3, channel, channel + 1).mul(weight / 2 ** 15),
    );
    return [red.add(green).add(blue).add(0.5).floor()];
  }

  publishedName(name: string): string {
    return name;
  }
}

/** A group of this many windows scores 0.5, so the usual threshold is OpenCV's usual `minNeighbors`. */
const evenCount = 3;

export class ViolaJones extends Module implements Network {
  readonly stride = 32;
  readonly cpuOnly = true;
  readonly backbone = new GreyLevels();
  readonly cascade: Cascade;
  readonly nms: number;
  readonly stages: readonly Stage[] = [boostingStage(this)];

  constructor(readonly config: ViolaJonesConfig) {
    super();
    this.cascade = new Cascade(config);
    this.nms = config.nms;
  }

  loss(): never {
    throw new DetError(
      'unsupported',
      `A cascade is fitted by AdaBoost, so it has no loss and no learning rate. Use ${advice('train', '`train`')}.`,
    );
  }

  predict(images: ImageBatch, { threshold, nms, maxDetections }: PredictOptions): Predictions {
    // NMS may drop some.
    const { boxes, counts } = this.scan(images, { grouped: true, limit: 4 * maxDetections });
    const scores = counts.div(counts.add(evenCount));
    const classes = where(scores.greater(threshold), 0, -1).cast('i32');
    return suppress([{ boxes, scores, classes }], images, { iou: nms, limit: maxDetections });
  }

  /** The windows that pass the cascade, as `scanCascade` gives them. */
  scan(
    { pixels, sizes }: ImageBatch,
    options: { grouped: boolean; limit: number },
  ): ReturnType<typeof scanCascade> {
    const { scaleFactor, minDeviation, minSize, maxSize = Infinity } = this.config;
    const column = [sizes.shape[0], 1];
    const least =
      minSize === undefined
        ? sizes.max(1, { keep: true }).mul(this.cascade.narrowest)
        : full(column, minSize);
    const widths = concat([least, full(column, maxSize)], 1);
    const grey = this.backbone.forward(pixels)[0].reshape(pixels.shape.slice(0, 3));
    return scanCascade(grey, this.cascade, { sizes, widths, scaleFactor, minDeviation, ...options });
  }
}

/** Viola and Jones's cascade of boosted Haar features (2001), for one class. */
export function violaJones({ classes }: Task, options: ViolaJonesOptions): ViolaJones {
  if (classes.length > 1) {
    throw new DetError(
      'bad-option',
      `A cascade finds one class, and there are ${classes.length}: ${classes.join(', ')}. ` +
        `Pick one with ${advice('one-class', '`selectClasses(data, [NAME])`')}.`,
      { option: 'classes' },
    );
  }
  return new ViolaJones(parseOptions(schema, options, 'viola-jones'));
}
