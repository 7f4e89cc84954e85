import {
  boxesFromCentres,
  boxSizes,
  Conv2d,
  concat,
  globalCount,
  Module,
  match,
  maxPool2d,
  parseOptions,
  type Tensor,
  tensor,
} from '@det/core';
import { z } from 'zod';
import type {
  Architecture,
  ImageBatch,
  Network,
  Predictions,
  PredictOptions,
  Targets,
  Task,
} from '../../network/network.ts';
import { accumulate } from '../../parts/accumulate.ts';
import { backboneOptions, createBackbone } from '../../parts/backbones/backbones.ts';
import { Trunk, trunkMap, trunkStride } from '../../parts/backbones/trunk.ts';
import { squaredBoxLoss } from '../../parts/box-loss.ts';
import { cellCorners } from '../../parts/cells.ts';
import { applyLayers } from '../../parts/chain.ts';
import { hardNegativeLoss, hardNegativeOptions } from '../../parts/hard-negatives.ts';
import { imagePyramid } from '../../parts/image-pyramid.ts';
import {
  candidatesPerLevel,
  classesAbove,
  type DenseLevel,
  decodeLevel,
  foregroundScores,
  joinRows,
  suppress,
} from '../../parts/postprocess.ts';

const schemaFor = (task: Task) =>
  z.object({
    ...backboneOptions(task),
    ...hardNegativeOptions,
    /**
     * The window's side, in pooled cells of 32 pixels. It finds objects from about that size up. By default, one
     * for each 256 pixels of the size, up to the paper's 5.
     */
    window: z
      .int()
      .min(1)
      .max(8)
      .default(Math.min(Math.ceil(task.size / 256), 5)),
    /** The sizes at which the window slides over the image, as factors. */
    pyramid: z.array(z.number().positive().max(4)).min(1).max(12).default([1, 0.71, 0.5, 0.35, 0.25, 0.18]),
    /** The dense layers' width, which is 4,096 in the paper. */
    headWidth: z.int().min(1).max(4096).default(256),
    /** Boxes of one class that overlap by more than this IoU are averaged, and their scores add up. */
    mergeIou: z.number().min(0).lt(1).default(0.5),
  });

export type OverFeatOptions = z.input<ReturnType<typeof schemaFor>>;

const pooledStride = 2 * trunkStride;
/** The most merged boxes of an image, unless more detections are asked for. */
const groups = 300;
/** Brings the regressor's targets near unit variance. */
const edgeWeight = 5;

/** The regressor gives a box's four edges, each as its distance from the window's. */
const unitsOf = (windows: Tensor): Tensor =>
  concat([boxSizes(windows), boxSizes(windows)], -1).div(edgeWeight);
const edgeCoder = {
  encode: (boxes: Tensor, windows: Tensor): Tensor => boxes.sub(windows).div(unitsOf(windows)),
  decode: (edges: Tensor, windows: Tensor): Tensor => edges.mul(unitsOf(windows)).add(windows),
};

class OverFeat extends Module implements Network {
  readonly stride = pooledStride;
  readonly backbone: Trunk;
  readonly classifier: Conv2d[];
  readonly regressor: Conv2d[];

  constructor(
    classCount: number,
    readonly config: z.output<ReturnType<typeof schemaFor>>,
  ) {
    super();
    const { window, headWidth } = config;
    this.backbone = new Trunk(createBackbone(config));
    // Dense layers, as convolutions. The first skips every other cell, and so reads one offset of the pooling.
    const denseLayers = (hidden: number, outputs: number): Conv2d[] => [
      new Conv2d(this.backbone.channels, headWidth, window, { dilation: 2, activation: 'relu' }),
      new Conv2d(headWidth, hidden, 1, { activation: 'relu' }),
      new Conv2d(hidden, outputs, 1, { deviation: 0.01 }),
    ];
    this.classifier = denseLayers(headWidth, 1 + classCount);
    this.regressor = denseLayers(Math.ceil(headWidth / 4), 4);
  }

  loss(images: ImageBatch, { boxes, labels }: Targets): Record<string, Tensor> {
    const { logits, deltas, anchors } = this.#slide(images);
    const matches = match(anchors, boxes, labels, { positive: 0.5, negative: 0.5, keepBest: true });
    const positives = globalCount(matches.greaterEqual(0).sum());
    const regression = { deltas, references: anchors, matches, truth: boxes };
    return {
      class: hardNegativeLoss(logits, matches, labels, this.config).div(positives),
      box: squaredBoxLoss(regression, edgeCoder).sum().div(positives),
    };
  }

  predict(
    images: ImageBatch,
    { threshold, classThresholds = threshold, nms, maxDetections }: PredictOptions,
  ): Predictions {
    const windows = this.#slide(images);
    const limit = Math.max(groups, maxDetections);
    const candidates = decodeLevel(
      { ...windows, logits: foregroundScores(windows.logits) },
      edgeCoder,
      Math.max(candidatesPerLevel, limit),
    );
    const merged = accumulate(candidates, images, { iou: this.config.mergeIou, limit, minSide: 1e-2 });
    // A sum has no bound. One window that is sure scores a half.
    const scores = merged.scores.div(merged.scores.add(1));
    const classes = classesAbove({ scores, classes: merged.classes }, classThresholds);
    return suppress([{ boxes: merged.boxes, scores, classes }], images, { iou: nms, limit: maxDetections });
  }

  /** Every window of every size of the image. The windows are the anchors. */
  #slide({ pixels }: ImageBatch): DenseLevel {
    const [batch, height, width] = pixels.shape;
    const levels = imagePyramid(pixels, this.config.pyramid, trunkStride).map((image): DenseLevel => {
      // Pooling at every offset keeps the trunk's stride: the paper's fine stride.
      const pooled = maxPool2d(trunkMap(this.backbone, image), 2, { stride: 1, padding: 1 });
      const zoom = tensor([width / image.shape[2], height / image.shape[1]]);
      const centres = cellCorners(pooled).mul(trunkStride).mul(zoom);
      const anchors = boxesFromCentres(centres, zoom.mul(this.config.window * pooledStride));
      const apply = (layers: Conv2d[]): Tensor =>
        applyLayers(layers, pooled).reshape([batch, anchors.shape[1], -1]);
      return { logits: apply(this.classifier), deltas: apply(this.regressor), anchors };
    });
    return joinRows(levels, ['logits', 'deltas', 'anchors']);
  }
}

/**
 * OverFeat (Sermanet et al., 2014): a classifier and a box regressor for one square window slide over the image at
 * several sizes, as convolutions. Their boxes are merged, and not suppressed.
 */
export const overFeat: Architecture<OverFeatOptions> = (task, options) =>
  new OverFeat(task.classCount, parseOptions(schemaFor(task), options, 'overfeat'));
