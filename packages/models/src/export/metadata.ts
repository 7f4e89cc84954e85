import type { ImageSize } from '@det/core';
import type { WeightType } from '@det/core/onnx';
import type { FieldSettings } from '../fields/field.ts';
import { resolveOptions } from '../inference/detect-options.ts';
import type { Detector } from '../inference/detector.ts';
import type { Preprocessing } from '../network/preprocessing.ts';

/** What an exported file says of itself. Each field is an entry of its metadata, as JSON. */
export interface ExportMetadata extends FieldSettings {
  model: string;
  /** That of the weights that the detector started from, where det knows it. */
  licence?: string;
  /** The names, by the numbers in the `classes` output. */
  classes: readonly string[];
  /** The value for the `threshold` input that `detect` would use. */
  threshold: number;
  nms: number;
  maxDetections: number;
  /** What the graph does to the image. */
  preprocessing: Preprocessing;
  /** Where the file takes only one size of image. */
  imageSize?: ImageSize;
  /** Where the weights are stored in fewer bits than float32's. */
  weightType?: Exclude<WeightType, 'float32'>;
  /** Where classes form a tree: each one's parent, or −1 for a root. */
  parents?: number[];
}

type Choices = Partial<Pick<ExportMetadata, 'threshold' | 'nms' | 'imageSize'>> & {
  maxDetections: number;
  weightType: WeightType;
};

export function describeExport(detector: Detector, choices: Choices): ExportMetadata {
  const { name: model, licence, classes, preprocessing, network } = detector;
  const { maxDetections, imageSize, weightType } = choices;
  const { threshold, nms } = resolveOptions(
    detector,
    { threshold: choices.threshold, nms: choices.nms },
    'exportOnnx',
  );
  const parents = network.pathOf && classes.map((_, classId) => network.pathOf?.(classId).at(-2) ?? -1);
  return {
    model,
    licence,
    classes,
    threshold,
    nms,
    maxDetections,
    preprocessing,
    imageSize,
    weightType: weightType === 'float32' ? undefined : weightType,
    ...network.fieldSettings,
    parents,
  };
}
