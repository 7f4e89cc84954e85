// In COCO, a mask of pixels goes with `iscrowd: 1`. So CVAT and other tools set it on every painted object.

import { isRle } from '@det/core';
import { mention } from '@det/core/wording';
import { areMostLabels, unclearCrowds } from '../crowds.ts';
import type { Problem } from '../dataset.ts';
import { isYes, namesCrowd } from './attributes.ts';
import type { CocoFile } from './coco-file.ts';

/** COCO's annotators outlined many objects of a class, and then painted the rest as a crowd. */
const OUTLINED_BESIDE_CROWD = 5;

type Annotation = CocoFile['annotations'][number];

const isPaintedCrowd = ({ iscrowd, segmentation: outline }: Annotation): boolean =>
  Boolean(iscrowd && outline?.segmentation && isRle(outline.segmentation));

/** Whether the annotator marked it as a crowd, and not the tool. */
const isCalledCrowd = ({ attributes }: Annotation): boolean =>
  Object.entries(attributes ?? {}).some(([name, value]) => namesCrowd(name) && isYes(value));

/** CVAT gives every shape this attribute. */
const isFromCvat = ({ attributes }: Annotation): boolean => attributes?.occluded !== undefined;

/** How many of `crowds` lie among outlined objects of their class. */
function countAmongObjects(crowds: readonly Annotation[], annotations: readonly Annotation[]): number {
  const keyOf = ({ image_id, category_id }: Annotation) => `${image_id}\0${category_id}`;
  const outlined = new Map<string, number>();
  for (const annotation of annotations) {
    if (!annotation.iscrowd) outlined.set(keyOf(annotation), (outlined.get(keyOf(annotation)) ?? 0) + 1);
  }
  return crowds.filter((crowd) => (outlined.get(keyOf(crowd)) ?? 0) >= OUTLINED_BESIDE_CROWD).length;
}

/** Clears `iscrowd` on the masks that are plainly single objects. Where that is unclear, it throws. */
export function settleCrowds(file: string, { annotations }: CocoFile, problems: Problem[]): void {
  const painted = annotations.filter(
    (annotation) => isPaintedCrowd(annotation) && !isCalledCrowd(annotation),
  );
  if (painted.length === 0) return;
  const counted = `${painted.length} of its ${annotations.length} annotations are masks with "iscrowd": 1`;
  const areMost = painted.length === annotations.length || areMostLabels(painted.length, annotations.length);
  const areCvats = painted.every(isFromCvat);
  if (areCvats && (areMost || 2 * countAmongObjects(painted, annotations) < painted.length)) {
    for (const annotation of painted) annotation.iscrowd = 0;
    problems.push({
      file,
      message: `${counted}, as CVAT writes every painted mask; they are read as objects, unless ${mention({ crowds: 'regions' })} is given`,
    });
  } else if (areMost || painted.some(isFromCvat)) {
    throw unclearCrowds(file, counted);
  }
}
