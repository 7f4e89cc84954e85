import { type ImageSize, maskArea } from '@det/core';
import type { Detection, Keypoint, KeypointLayout } from '@det/models';
import { leastPointScore } from '@det/models/internal';
import type { LabelledKeypoint, LabelledObject, Sample } from '../dataset.ts';
import { stemOf } from '../files.ts';
import { settleLayout } from '../keypoint-layouts.ts';
import { type WriteDatasetOptions, writeGroups } from './write.ts';

/** What `detect` gave for the image at the path `source`. */
export interface DetectedImage extends ImageSize {
  source: string;
  detections: readonly (Pick<Detection, 'classId' | 'box' | 'mask' | 'keypoints'> & { score?: number })[];
}

/** The points that a model is sure of, as labels. */
function toLabelledPoints(points: readonly Keypoint[] = []): LabelledKeypoint[] | undefined {
  const sure = points.filter(({ score }) => score >= leastPointScore);
  return sure.length > 0 ? sure.map(({ name, x, y }) => ({ name, x, y, visibility: 2 })) : undefined;
}

/** An image with its detections as its labels. */
export function toSample({ source, width, height, detections }: DetectedImage): Sample {
  const objects = detections.flatMap(
    ({ classId, box: found, mask, keypoints: points, score }): LabelledObject[] => {
      const [x1, x2] = [found.x1, found.x2].map((x) => Math.min(Math.max(x, 0), width));
      const [y1, y2] = [found.y1, found.y2].map((y) => Math.min(Math.max(y, 0), height));
      if (!(x2 > x1 && y2 > y1)) return [];
      const painted = mask ? maskArea(mask) : 0;
      const area = painted || (x2 - x1) * (y2 - y1);
      const segmentation = painted ? mask : undefined;
      const keypoints = toLabelledPoints(points);
      return [
        {
          classId,
          box: { x1, y1, x2, y2 },
          crowd: false,
          difficult: false,
          area,
          segmentation,
          ...(keypoints && { keypoints }),
          score,
        },
      ];
    },
  );
  return { id: stemOf(source), file: source, width, height, objects };
}

function layoutIn(results: readonly DetectedImage[]): KeypointLayout | undefined {
  const points = results.find(({ detections }) => detections.length > 0)?.detections[0].keypoints;
  return points && settleLayout({ names: points.map(({ name }) => name) });
}

/**
 * Writes detections as labels in no split, to be corrected in a labelling tool. COCO, CVAT and Label Studio
 * keep the scores. With the detector in the place of its `classes`, keypoints keep their skeleton.
 * By default the images are not copied. It returns what `writeDataset` does.
 *
 * @example
 * const results = [{ source: 'photos/a.jpg', ...(await detector.detect('photos/a.jpg')) }];
 * await writeDetections(results, detector.classes, 'labels', { format: 'yolo' });
 */
export function writeDetections(
  results: readonly DetectedImage[],
  classes: readonly string[] | { classes: readonly string[]; keypoints?: KeypointLayout },
  folder: string,
  { copyImages = false, ...options }: WriteDatasetOptions,
): Promise<string[]> {
  const named = 'classes' in classes ? classes : { classes };
  const keypoints = named.keypoints ?? layoutIn(results);
  return writeGroups([{ samples: results.map(toSample) }], { classes: named.classes, keypoints }, folder, {
    ...options,
    copyImages,
  });
}
