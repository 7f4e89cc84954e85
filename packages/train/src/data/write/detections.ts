import { type ImageSize, maskArea } from '@det/core';
import type { Detection } from '@det/models';
import type { LabelledObject, Sample } from '../dataset.ts';
import { stemOf } from '../files.ts';
import { type WriteDatasetOptions, writeGroups } from './write.ts';

/** What `detect` gave for the image at the path `source`. */
export interface DetectedImage extends ImageSize {
  source: string;
  detections: readonly (Pick<Detection, 'classId' | 'box' | 'mask'> & { score?: number })[];
}

/** An image with its detections as its labels. */
export function toSample({ source, width, height, detections }: DetectedImage): Sample {
  const objects = detections.flatMap(({ classId, box: found, mask, score }): LabelledObject[] => {
    const [x1, x2] = [found.x1, found.x2].map((x) => Math.min(Math.max(x, 0), width));
    const [y1, y2] = [found.y1, found.y2].map((y) => Math.min(Math.max(y, 0), height));
    if (!(x2 > x1 && y2 > y1)) return [];
    const painted = mask ? maskArea(mask) : 0;
    const area = painted || (x2 - x1) * (y2 - y1);
    const segmentation = painted ? mask : undefined;
    return [{ classId, box: { x1, y1, x2, y2 }, crowd: false, difficult: false, area, segmentation, score }];
  });
  return { id: stemOf(source), file: source, width, height, objects };
}

/**
 * Writes detections as labels in no split, to be corrected in a labelling tool. COCO, CVAT and Label Studio
 * keep the scores. By default the images are not copied. It returns what `writeDataset` does.
 *
 * @example
 * const results = [{ source: 'photos/a.jpg', ...(await detector.detect('photos/a.jpg')) }];
 * await writeDetections(results, detector.classes, 'labels', { format: 'yolo' });
 */
export function writeDetections(
  results: readonly DetectedImage[],
  classes: readonly string[],
  folder: string,
  { copyImages = false, ...options }: WriteDatasetOptions,
): Promise<string[]> {
  return writeGroups([{ samples: results.map(toSample) }], classes, folder, { ...options, copyImages });
}
