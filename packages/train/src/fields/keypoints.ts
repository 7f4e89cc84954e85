import { DetError, type HostTensor } from '@det/core';
import type { Keypoint, KeypointLayout } from '@det/models';
import { type FieldSettings, isNumbered, plainName } from '@det/models/internal';
import type { LabelledKeypoint } from '../data/dataset.ts';
import { listExamples } from '../data/problems.ts';
import type { VariedObject } from '../geometry/objects.ts';
import { isMirror, movePoints } from '../geometry/transform.ts';
import type { LearntField } from './field.ts';
import { oksGeometry } from './keypoint-similarity.ts';

/** pycocotools scores this many detections of a class in an image. */
const COCO_LIMIT = 20;

/** The points that show on the canvas. In a mirror, each has its twin's name. */
function shownPoints({ source, sample, transform, cell }: VariedObject, layout?: KeypointLayout) {
  const { names = [], mirror } = layout ?? {};
  const twins = isMirror(transform) ? mirror : undefined;
  return (source.keypoints ?? []).flatMap((point): LabelledKeypoint[] => {
    const [x, y] = movePoints([point.x, point.y], transform);
    const isInPhoto = point.x >= 0 && point.x <= sample.width && point.y >= 0 && point.y <= sample.height;
    if (!isInPhoto || x < cell.x1 || x > cell.x2 || y < cell.y1 || y > cell.y2) return [];
    return [{ ...point, x, y, name: (twins && names[twins[names.indexOf(point.name)]]) ?? point.name }];
  });
}

function pack(
  images: readonly { objects: readonly VariedObject[] }[],
  capacity: number,
  { keypoints: layout }: FieldSettings,
): HostTensor {
  const places = new Map(layout?.names.map((name, point) => [name, point]));
  const data = new Float32Array(images.length * capacity * places.size * 3);
  images.forEach(({ objects }, image) => {
    objects.forEach((object, row) => {
      if (object.crowd) return;
      for (const { name, x, y, visibility } of shownPoints(object, layout)) {
        const place = places.get(name);
        if (place !== undefined)
          data.set([x, y, visibility], 3 * ((image * capacity + row) * places.size + place));
      }
    });
  });
  return { shape: [images.length, capacity, places.size, 3], data };
}

/** For each of the data set's points, the model's of that name, or −1. Points that have only numbers go by their order. */
function matchPoints(model: KeypointLayout, data: KeypointLayout): number[] {
  const plain = model.names.map(plainName);
  const places = data.names.map((name) =>
    model.names.includes(name) ? model.names.indexOf(name) : plain.indexOf(plainName(name)),
  );
  const goByOrder =
    plain.length === places.length &&
    places.includes(-1) &&
    [model, data].some(({ names }) => isNumbered(names));
  return goByOrder ? [...places.keys()] : places;
}

export const keypointsField: LearntField<Keypoint[]> = {
  name: 'keypoints',
  target: 'keypoints',
  label: 'keypoints',
  words: {
    title: 'Keypoint',
    labels: 'keypoints',
    remedy:
      'Export them with their points, or train a model for boxes, such as faster-rcnn-resnet18-fpn or a YOLO without -pose.',
  },
  mirrorFault: ({ keypoints }) =>
    keypoints?.mirror
      ? undefined
      : 'Training images are not mirrored, since det cannot tell which keypoints swap sides. ' +
        'Name them as in left_ear and right_ear, or give a "flip_idx" that swaps them, in data.yaml or in the COCO category.',
  checkLabels({ keypoints: layout }, objects) {
    const known = new Set(layout?.names);
    const unknown = new Set<string>();
    for (const { keypoints = [] } of objects)
      for (const { name } of keypoints) if (!known.has(name)) unknown.add(name);
    if (unknown.size === 0) return;
    throw new DetError(
      'bad-dataset',
      `The model has no keypoint for the data set's ${listExamples([...unknown])}. Its own are ${listExamples([...known])}. ` +
        "`withClasses(model, data.classes, { keypoints: data.keypoints })` gives it the data set's.",
    );
  },
  move(object, { keypoints: layout }) {
    if (!object.source.keypoints) return undefined;
    const shown = new Map(
      shownPoints(object, layout).map(({ name, x, y }) => [name, { name, x, y, score: 1 }]),
    );
    // A skeleton counts all the points, and those that score 0 are not drawn.
    return (layout?.names ?? [...shown.keys()]).map(
      (name) => shown.get(name) ?? { name, x: 0, y: 0, score: 0 },
    );
  },
  pack,
  translate({ keypoints: model }, { keypoints: data }) {
    if (!model || !data) return { convert: (points) => points };
    const places = matchPoints(model, data);
    const lacking = data.names.filter((_, point) => places[point] < 0);
    if (lacking.length > 0)
      return `The model has no keypoint for the data set's ${listExamples(lacking)}, so keypoints are not scored. Its own are ${listExamples(model.names)}.`;
    return {
      convert: (points) => places.map((place, point) => ({ ...points[place], name: data.names[point] })),
    };
  },
  faultOf(points) {
    if (points?.length && points.every(({ x, y }) => Number.isFinite(x + y))) return undefined;
    const found = points?.length ? 'a keypoint that is not finite' : 'no keypoints';
    return `${found}. To score keypoints, give each detection all of its points.`;
  },
  // As in pycocotools, an object without points need not be found, and excuses one detection near it.
  toScored: (object) => (object.keypoints?.length ? object : { ...object, ignored: true, difficult: true }),
  geometry: oksGeometry,
  // COCO's limit would cap the recall of a fuller image.
  detectionLimit: (samples) =>
    samples.reduce(
      (most, { objects }) =>
        Math.max(most, objects.filter(({ keypoints, crowd }) => keypoints && !crowd).length),
      COCO_LIMIT,
    ),
  hasRecallByThreshold: true,
};
