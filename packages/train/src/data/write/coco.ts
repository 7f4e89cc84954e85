import { isRle, type Segmentation } from '@det/core';
import type { KeypointLayout } from '@det/models';
import type { LabelledObject } from '../dataset.ts';
import { pointsInOrder, skeletonFromOne, unnamedMirror } from './keypoints.ts';
import { type Entry, type LabelWriter, type Lose, roundPixels, splitFolder } from './writer.ts';

/** Polygons keep every digit, since rounding a corner can change the mask. */
const cocoSegmentation = (segmentation: Segmentation = []) =>
  isRle(segmentation) ? segmentation : segmentation.map((part) => Array.from(part));

/** pycocotools needs both in every annotation. */
const cocoPoints = (object: LabelledObject, layout: KeypointLayout) => ({
  keypoints: pointsInOrder(object, layout).flatMap((point) =>
    point ? [roundPixels(point.x), roundPixels(point.y), point.visibility] : [0, 0, 0],
  ),
  num_keypoints: object.keypoints?.length ?? 0,
});

function* jsonList(name: string, entries: Iterable<object[]>): Generator<string> {
  let separator = '';
  yield `"${name}": [`;
  for (const group of entries) {
    if (group.length === 0) continue;
    yield `${separator}\n${group.map((entry) => JSON.stringify(entry)).join(',\n')}`;
    separator = ',';
  }
  yield '\n]';
}

/** Whole numbers are kept as ids, so that results for the source score against the copy too. */
function imageIds(entries: readonly Entry[]): number[] {
  const own = new Set(
    entries.map(({ sample }) => sample.id).filter((id): id is number => Number.isInteger(id)),
  );
  return own.size === entries.length ? [...own] : entries.map((_, index) => index + 1);
}

function* annotations(
  entries: readonly Entry[],
  ids: readonly number[],
  lose: Lose,
  layout?: KeypointLayout,
): Generator<object[]> {
  // pycocotools takes an id of 0 for "unmatched".
  let id = 0;
  for (const [index, { sample }] of entries.entries()) {
    yield sample.objects.map((object) => {
      const { classId, box, area, crowd, difficult, segmentation, score } = object;
      if (difficult) lose('COCO has no "difficult" flag, so it is dropped');
      const [x1, y1, x2, y2] = [box.x1, box.y1, box.x2, box.y2].map(roundPixels);
      return {
        id: ++id,
        image_id: ids[index],
        category_id: classId + 1,
        bbox: [x1, y1, roundPixels(x2 - x1), roundPixels(y2 - y1)],
        area: roundPixels(area),
        iscrowd: Number(crowd),
        segmentation: cocoSegmentation(segmentation),
        ...(layout && cocoPoints(object, layout)),
        score,
      };
    });
  }
}

/** In pieces, as it may be longer than a string can be. */
function* cocoFile(
  entries: readonly Entry[],
  ids: number[],
  classes: readonly string[],
  lose: Lose,
  layout?: KeypointLayout,
) {
  const images = entries.map(({ name, sample: { width, height } }, index) => ({
    id: ids[index],
    file_name: name,
    width,
    height,
  }));
  const points = layout && {
    keypoints: layout.names,
    skeleton: skeletonFromOne(layout),
    flip_idx: unnamedMirror(layout),
  };
  // Some versions of pycocotools need "info".
  yield '{\n"info": {},\n';
  yield* jsonList('categories', [classes.map((name, classId) => ({ id: classId + 1, name, ...points }))]);
  yield ',\n';
  yield* jsonList('images', [images]);
  yield ',\n';
  yield* jsonList('annotations', annotations(entries, ids, lose, layout));
  yield '\n}\n';
}

/** `annotations/instances_SPLIT.json` and `images/SPLIT/`. */
export const cocoWriter: LabelWriter = {
  pairsByStem: false,
  sharesFolder: false,
  holdsKeypoints: true,
  imageFolder: (split) => splitFolder('images', split),

  *files(parts, classes, lose, layout) {
    const ids = imageIds(parts.flatMap(({ entries }) => entries));
    for (const { split, entries } of parts) {
      const file = `annotations/instances${split ? `_${split}` : ''}.json`;
      yield [file, cocoFile(entries, ids.splice(0, entries.length), classes, lose, layout)];
    }
  },
};
