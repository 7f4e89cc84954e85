import { type ImageSize, isRle, maskBox, maskPolygons, rasterise, type Segmentation } from '@det/core';
import { mention } from '@det/core/wording';
import type { KeypointLayout } from '@det/models';
import { Document, visit } from 'yaml';
import type { LabelledObject, Sample } from '../dataset.ts';
import { boxOutline } from '../segmentation.ts';
import { pointsInOrder, skeletonFromOne } from './keypoints.ts';
import { type LabelWriter, type Lose, movesBox, splitFolder } from './writer.ts';

/** Fractions keep a thousandth of a pixel in the largest images. */
const PRECISION = 1e8;

/** One ring through several: out along their first corners and back, on lines of no width. */
function joinRings(rings: number[][]): number[] {
  if (rings.length === 1) return rings[0];
  const starts = rings.map((ring) => ring.slice(0, 2));
  const out = rings.flatMap((ring, index) => ring.concat(starts[index]));
  return out.concat(starts.slice(1, -1).reverse().flat());
}

/** The one polygon within the image that a row can hold, as x, y, x, y… in pixels. An empty mask has none. */
function ringOf(segmentation: Segmentation, size: ImageSize, lose: Lose): number[] | undefined {
  if (!isRle(segmentation) && segmentation.length === 1) {
    const { x1, y1, x2, y2 } = maskBox(segmentation);
    if (x1 >= 0 && y1 >= 0 && x2 <= size.width && y2 <= size.height) return Array.from(segmentation[0]);
  }
  const rings = maskPolygons(rasterise(segmentation, size));
  if (rings.length === 0) return undefined;
  lose('a YOLO row holds one polygon inside the image, so other masks are traced along their pixels');
  return joinRings(rings);
}

/** x, y and the visibility of each point. */
function pointValues(object: LabelledObject, layout: KeypointLayout, size: ImageSize, lose: Lose): number[] {
  if (object.segmentation)
    lose(
      `a YOLO row holds keypoints or a polygon, so masks are dropped; ${mention({ keypoints: false })} writes the masks`,
    );
  const points = pointsInOrder(object, layout).map((point) =>
    point ? [point.x / size.width, point.y / size.height, point.visibility] : [0, 0, 0],
  );
  const isInside = ([x, y]: number[]): boolean => Math.min(x, y) >= 0 && Math.max(x, y) <= 1;
  if (!points.every(isInside)) lose('a YOLO keypoint lies inside its image, so others lose their label');
  return points
    .flatMap((point) => (isInside(point) ? point : [0, 0, 0]))
    .map((value) => Math.round(value * PRECISION) / PRECISION);
}

const poseKeys = (layout: KeypointLayout, classes: readonly string[]) => ({
  kpt_shape: [layout.names.length, 3],
  flip_idx: layout.mirror,
  kpt_names: new Map(classes.map((_, classId) => [classId, [...layout.names]])),
  skeleton: skeletonFromOne(layout),
});

/** The label file of one image. */
function rows(sample: Sample, hasPolygons: boolean, lose: Lose, layout?: KeypointLayout): string {
  const kept = sample.objects.filter(({ crowd, difficult, score }) => {
    if (score !== undefined) lose('YOLO has no scores, so they are dropped');
    if (crowd) lose('YOLO has no crowds, so they are left out');
    else if (difficult) lose('YOLO has no "difficult" flag, so it is dropped');
    return !crowd;
  });
  const rings = kept.map(({ segmentation }) =>
    hasPolygons && segmentation ? ringOf(segmentation, sample, lose) : undefined,
  );
  const lines = kept.map(({ classId, box }, index) => {
    const { x1, y1, x2, y2 } = box;
    let values = rings[index];
    if (values && movesBox([values], box)) {
      lose('a YOLO polygon has no box of its own, so the box becomes its bounds');
    } else if (!values && hasPolygons) {
      lose(
        `a YOLO data set holds boxes or polygons, so boxes become rectangular masks; ${mention({ masks: false })} writes only boxes`,
      );
      values = boxOutline(box);
    }
    values ??= [(x1 + x2) / 2, (y1 + y2) / 2, x2 - x1, y2 - y1];
    const fractions = values.map((value, at) => {
      // A corner such as 12.3 lies on a tie that the rasteriser rounds up, so it must not come back a hair lower.
      const nudge = rings[index] && !Number.isInteger(value) ? 1 : 0;
      const steps = Math.round((value * PRECISION) / (at % 2 ? sample.height : sample.width));
      return Math.min(steps + nudge, PRECISION) / PRECISION;
    });
    const points = layout ? pointValues(kept[index], layout, sample, lose) : [];
    return `${classId} ${fractions.concat(points).join(' ')}\n`;
  });
  return lines.join('');
}

const imageFolder: LabelWriter['imageFolder'] = (split) => splitFolder('images', split);

/** Ultralytics' layout: `data.yaml`, `images/SPLIT/` and `labels/SPLIT/`. */
export const yoloWriter: LabelWriter = {
  pairsByStem: true,
  sharesFolder: false,
  holdsKeypoints: true,
  imageFolder,

  *files(parts, classes, lose, layout) {
    const folders = Object.fromEntries(
      parts.flatMap(({ split }) => (split ? [[split, imageFolder(split)]] : [])),
    );
    // Ultralytics refuses to learn masks from a data set in which any row is a box.
    const hasPolygons =
      !layout &&
      parts.some(({ entries }) =>
        entries.some(({ sample }) =>
          sample.objects.some(({ crowd, segmentation }) => segmentation && !crowd),
        ),
      );
    // Polygons that all have as many corners could be taken for keypoints.
    const task = hasPolygons ? { task: 'segment' } : layout && poseKeys(layout, classes);
    // Quotes keep a class named 007 or no as text for every reader of YAML.
    const quoted = {
      defaultStringType: 'QUOTE_DOUBLE',
      defaultKeyType: 'PLAIN',
      doubleQuotedAsJSON: true,
    } as const;
    const settings = new Document({ ...folders, ...task, names: new Map(classes.entries()) });
    visit(settings, { Seq: (_, list) => void Object.assign(list, { flow: true }) });
    yield ['data.yaml', settings.toString(quoted)];
    for (const { split, entries } of parts) {
      for (const { sample, stem } of entries)
        yield [`${splitFolder('labels', split)}/${stem}.txt`, rows(sample, hasPolygons, lose, layout)];
    }
  },
};
