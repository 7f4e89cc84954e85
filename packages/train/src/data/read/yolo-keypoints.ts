import { isDeepStrictEqual } from 'node:util';
import { DetError } from '@det/core';
import { cocoKeypoints, type KeypointLayout } from '@det/models';
import { maxKeypoints, numberedKeypoints } from '@det/models/internal';
import { z } from 'zod';
import type { Problem } from '../dataset.ts';
import { className, jsonNumber } from '../fields.ts';
import { settleLayout } from '../keypoint-layouts.ts';
import { countPoints, readPoints } from './keypoints.ts';
import { type RowKind, rowError, type YoloRow } from './yolo-rows.ts';

/** How many keypoints a row has, and how many values each. */
export type PointShape = readonly [count: number, size: number];

const names = z.array(className);

/** The keys of a data.yaml that describe keypoints. `skeleton` is det's own, and counts from 1 as COCO's does. */
export const poseKeys = z.object({
  kpt_shape: z.unknown().optional(),
  kpt_names: z
    .union([names, z.array(names), z.record(z.string(), names)])
    .optional()
    .catch(undefined),
  flip_idx: z.array(jsonNumber).optional().catch(undefined),
  skeleton: z.array(z.array(jsonNumber)).optional().catch(undefined),
});

export interface Pose extends Omit<z.output<typeof poseKeys>, 'kpt_shape'> {
  file: string;
  shape: PointShape;
}

const pointShape = z.tuple([
  jsonNumber.pipe(z.int().min(1).max(maxKeypoints)),
  jsonNumber.pipe(z.literal([2, 3])),
]);

export function readPose(file: string, keys: z.output<typeof poseKeys>): Pose | undefined {
  const { kpt_shape, kpt_names, flip_idx, skeleton } = keys;
  if (kpt_shape === undefined) return undefined;
  const { data: shape } = pointShape.safeParse(kpt_shape);
  if (shape) return { file, shape, kpt_names, flip_idx, skeleton };
  throw new DetError(
    'bad-dataset',
    `${file}: "kpt_shape" is not a number of keypoints up to ${maxKeypoints} and then 2 or 3. Write it as in [17, 3].`,
  );
}

/** Reads the points of the rows that share a list of classes. Without `kpt_shape`, the first such row gives the shape. */
export class YoloKeypoints {
  /** By the names as written, which classes may share. */
  readonly layouts = new Map<unknown, KeypointLayout>();
  #shape: PointShape | undefined;
  #firstRow: string | undefined;

  constructor(
    readonly pose: Pose | undefined,
    readonly problems: Problem[],
  ) {
    this.#shape = pose?.shape;
  }

  /** Sets the points of a row, whose `classId` is still its number. */
  finish(
    file: string,
    row: YoloRow,
    values: Float64Array,
    { tail, pointSize = 3 }: RowKind,
    name: string,
  ): void {
    const own = values.subarray(4, values.length - tail);
    this.#shape ??= [own.length / pointSize, pointSize];
    this.#firstRow ??= `the first row, on line ${row.position} of ${file}, has`;
    const [count, size] = this.#shape;
    if (own.length !== count * size) {
      const source = this.pose ? `"kpt_shape" in ${this.pose.file} asks for` : this.#firstRow;
      const cause = `the row has ${countPoints(own.length, size)}, but ${source} ${count} of ${size} values each`;
      throw rowError(file, row.position, cause, 'Write zeros for a point that is not labelled');
    }
    row.keypoints = readPoints(own, this.#layoutOf(row.classId, name, count).names, size);
  }

  #layoutOf(number: number, name: string, count: number): KeypointLayout {
    const { file = '', kpt_names: all = {}, flip_idx: mirror, skeleton } = this.pose ?? {};
    const isShared = Array.isArray(all) && typeof all[0] === 'string';
    const [written] = (isShared ? [all] : [number, name].map((key) => Object(all)[key])).filter(
      Array.isArray,
    );
    let layout = this.layouts.get(written);
    if (layout) return layout;
    const report = (message: string) => this.problems.push({ file, message });
    const isNamed = written?.length === count;
    if (written && !isNamed)
      report(
        `"kpt_names" has ${written.length} names for ${countPoints(count, 1)}, so they are called by their numbers`,
      );
    const names = isNamed ? written : numberedKeypoints(count).names;
    // No other set has 17 points with these twins.
    const isCoco =
      isDeepStrictEqual(names, cocoKeypoints.names) ||
      (!isNamed && isDeepStrictEqual(mirror, cocoKeypoints.mirror));
    layout = isCoco && !skeleton ? cocoKeypoints : settleLayout({ names, skeleton, mirror }, report);
    this.layouts.set(written, layout);
    return layout;
  }
}
