import { concat, type Tensor } from '@det/core';
import type { AnchorSize } from '../../parts/anchor-clustering.ts';
import type { AnchorLevel } from '../yolo/anchor-grid.ts';
import { predictorBiases } from '../yolo/prediction-layers.ts';
import type { LossWeights, YoloHead } from '../yolo/yolo.ts';
import { YoloV1Head } from '../yolo/yolov1-head.ts';
import { YoloV2Head, type YoloV2HeadOptions } from '../yolo/yolov2-head.ts';
import { YoloV3Head } from '../yolo/yolov3-head.ts';
import type { Section } from './cfg.ts';

/** What a head's section asks of the layer before it, for any number of classes. */
export interface HeadOutput {
  feeder: { name: string; option: string };
  count(classCount: number): number;
  biases?(classCount: number): number[];
  /** Turns that layer's output into the map that the head reads. */
  arrange?(x: Tensor): Tensor;
}

export interface HeadPlan {
  /** One for each of the head's sections. */
  outputs: HeadOutput[];
  /** `stride` is that of the first map that the head reads. */
  create(stride: number, hierarchy: Pick<YoloV2HeadOptions, 'tree' | 'treeThreshold'>): YoloHead;
}

function anchorsOf(section: Section): AnchorSize[] {
  const [sides, count] = [section.numbers('anchors'), section.integer('num', 1)];
  if (sides.length !== 2 * count || sides.some((side) => side <= 0)) {
    throw section.error(`has num=${count}, so it needs ${2 * count} positive numbers in anchors.`, 'anchors');
  }
  return Array.from({ length: count }, (_, index) => [sides[2 * index], sides[2 * index + 1]]);
}

const anchorOutput = (anchorCount: number, prior: number): HeadOutput => ({
  feeder: { name: 'convolutional', option: 'filters' },
  count: (classCount) => anchorCount * (5 + classCount),
  biases: (classCount) => predictorBiases(classCount, prior),
});

const weightsOf = (section: Section): LossWeights => ({
  box: section.number('coord_scale', 1),
  object: section.number('object_scale', 1),
  background: section.number('noobject_scale', 1),
  class: section.number('class_scale', 1),
});

function only([first, second]: readonly Section[]): Section {
  if (second) throw second.error('is supported only once in a network.');
  return first;
}

function levelOf(section: Section): AnchorLevel {
  section.require({ new_coords: 0 });
  section.choice('nms_kind', { default: true, greedynms: true }, 'default');
  const all = anchorsOf(section);
  const anchors = section.numbers('mask', [...all.keys()]).map((index) => all[index]);
  if (!anchors.every(Boolean))
    throw section.error(`needs numbers from 0 to ${all.length - 1} in mask.`, 'mask');
  return { anchors, centreScale: section.number('scale_x_y', 1, { least: 1 }) };
}

/** How the sections of each kind of head are read. The defaults are Darknet's. */
export const headSections: Record<string, (sections: readonly Section[]) => HeadPlan> = {
  yolo(sections) {
    const levels = sections.map(levelOf);
    const [ignoreIou] = sections.map((section) => section.number('ignore_thresh', 0.5));
    return {
      outputs: levels.map(({ anchors }) => anchorOutput(anchors.length, YoloV3Head.prior)),
      create: () => new YoloV3Head(levels, ignoreIou),
    };
  },
  region(sections) {
    const section = only(sections);
    section.require({ coords: 4, background: 0, classfix: 0, log: 0, sqrt: 0 });
    // A tree has its softmaxes in any case.
    if (section.text('tree')) section.flag('softmax');
    else section.require({ softmax: 1 }, { softmax: 0 });
    const cells = anchorsOf(section);
    const options = {
      ignoreIou: section.number('thresh', 0.5),
      rescore: section.flag('rescore'),
      weights: weightsOf(section),
    };
    return {
      outputs: [anchorOutput(cells.length, YoloV2Head.prior)],
      create: (stride, hierarchy) =>
        new YoloV2Head({
          ...options,
          ...hierarchy,
          anchors: cells.map(([width, height]) => [width * stride, height * stride]),
        }),
    };
  },
  detection(sections) {
    const section = only(sections);
    section.require({ coords: 4, softmax: 0, sqrt: 1 }, { coords: 1, sqrt: 0 });
    const [side, boxesPerCell] = [section.integer('side', 7), section.integer('num', 1)];
    const options = { boxesPerCell, rescore: section.flag('rescore'), weights: weightsOf(section) };
    const output: HeadOutput = {
      feeder: { name: 'connected', option: 'output' },
      count: (classCount) => side * side * (5 * boxesPerCell + classCount),
      arrange: (x) => byCell(x, side, boxesPerCell),
    };
    return { outputs: [output], create: () => new YoloV1Head(options) };
  },
};

/** Darknet's YOLOv1 gives every cell's classes, then every confidence, then every box. */
function byCell(x: Tensor, side: number, boxesPerCell: number): Tensor {
  const [batch, , , length] = x.shape;
  const predictors = side * side * boxesPerCell;
  const [confidences, boxes] = [length - 5 * predictors, length - 4 * predictors];
  const joined = concat(
    [
      x.slice(3, boxes, length).reshape([batch, -1, 4]),
      x.slice(3, confidences, boxes).reshape([batch, -1, 1]),
    ],
    2,
  );
  return concat(
    [joined, x.slice(3, 0, confidences)].map((part) => part.reshape([batch, side, side, -1])),
    3,
  );
}
