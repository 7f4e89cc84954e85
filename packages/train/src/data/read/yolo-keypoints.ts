import { isDeepStrictEqual } from 'node:util';
import { DetError } from '@det/core';
import { groupBy } from '@det/core/internal';
import { cocoKeypoints, type KeypointLayout } from '@det/models';
import { maxKeypoints, numberedKeypoints } from '@det/models/internal';
import { z } from 'zod';
import type { Problem } from '../dataset.ts';
import { className, jsonNumber } from '../fields.ts';
import { settleLayout } from '../keypoint-layouts.ts';
import { countPoints, readPoints } from './keypoints.ts';
import { type RowClassifier, type RowKind, rowError, type YoloRow } from './yolo-rows.ts';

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

const pointValues = (values: Float64Array, { tail }: RowKind): Float64Array =>
  values.subarray(4, values.length - tail);

/** The shape that all rows must have, and the words for what asks for it. */
interface Expected {
  shape: PointShape;
  source: string;
}

/** The commonest shape among the rows that have keypoints, or the earliest of several. */
function usualShape(rows: readonly Float64Array[], kindOf: RowClassifier): Expected {
  const shapes = rows.flatMap((values): PointShape[] => {
    const kind = kindOf(values);
    if (typeof kind === 'string' || !kind.pointSize) return [];
    return [[pointValues(values, kind).length / kind.pointSize, kind.pointSize]];
  });
  const usual = [...groupBy(shapes, String).values()].reduce((most, same) =>
    same.length > most.length ? same : most,
  );
  return {
    shape: usual[0],
    source: usual.length === 1 ? '1 other row has' : `${usual.length} other rows have`,
  };
}

/** Reads the points of the `rows` that share a list of classes. Without `kpt_shape`, their usual shape counts. */
export class YoloKeypoints {
  /** By the names as written, which classes may share. */
  readonly layouts = new Map<unknown, KeypointLayout>();
  #expected: Expected | undefined;

  constructor(
    readonly pose: Pose | undefined,
    readonly rows: readonly Float64Array[],
    readonly kindOf: RowClassifier,
    readonly problems: Problem[],
  ) {
    this.#expected = pose && { shape: pose.shape, source: `"kpt_shape" in ${pose.file} asks for` };
  }

  /** Sets the points of a row, whose `classId` is still its number. */
  finish(file: string, row: YoloRow, values: Float64Array, kind: RowKind, name: string): void {
    const own = pointValues(values, kind);
    this.#expected ??= usualShape(this.rows, this.kindOf);
    const { shape, source } = this.#expected;
    const [count, size] = shape;
    if (own.length !== count * size) {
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
