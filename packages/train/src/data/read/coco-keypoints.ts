import { DetError } from '@det/core';
import type { KeypointLayout } from '@det/models';
import { numberedKeypoints } from '@det/models/internal';
import type { LabelledKeypoint, Problem } from '../dataset.ts';
import { settleLayout } from '../keypoint-layouts.ts';
import type { CocoFile } from './coco-file.ts';
import { countPoints, readPoints } from './keypoints.ts';

type Annotation = CocoFile['annotations'][number];

/** Reads the points of one file's annotations. A category that names none has as many as its first annotation. */
export class CocoKeypoints {
  /** By category id. */
  readonly layouts = new Map<string, KeypointLayout>();

  constructor(
    readonly file: string,
    { categories }: CocoFile,
    problems: Problem[],
  ) {
    for (const { id, name, keypoints: names, skeleton, flip_idx: mirror } of categories) {
      const report = (message: string) => problems.push({ file, message: `category "${name}": ${message}` });
      if (names?.length) this.layouts.set(String(id), settleLayout({ names, skeleton, mirror }, report));
    }
  }

  of(
    { category_id, keypoints: values }: Annotation,
    position: string | number,
  ): LabelledKeypoint[] | undefined {
    if (!values) return undefined;
    const refuse = (cause: string) =>
      new DetError(
        'bad-dataset',
        `${this.file}: annotation ${position} ${cause}. Write x, y and a visibility for each point of its ` +
          'category, and 0, 0, 0 for one that is not labelled.',
      );
    if (typeof values === 'string') throw refuse(values);
    const found = `has ${countPoints(values.length, 3)}`;
    let layout = this.layouts.get(String(category_id));
    if (!layout) {
      if (values.length % 3 !== 0) throw refuse(found);
      layout = numberedKeypoints(values.length / 3);
      this.layouts.set(String(category_id), layout);
    }
    const { names } = layout;
    if (values.length !== 3 * names.length)
      throw refuse(`${found}, but its category has ${countPoints(names.length, 1)}`);
    return readPoints(values, names, 3);
  }
}
