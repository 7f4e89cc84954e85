import { maskArea, type Rle, type Segmentation } from '@det/core';
import { decodeWith, type Spans, SpanWriter, sharedArea, toSpans } from '@det/core/internal';
import type { LabelledObject } from '../data/dataset.ts';
import { boxOutline } from '../data/segmentation.ts';
import { clipRing } from '../geometry/clipping.ts';
import { polygonsOf } from '../geometry/objects.ts';
import type { Geometry } from '../geometry/overlaps.ts';
import { movePoints } from '../geometry/transform.ts';
import type { LearntField } from './field.ts';
import { maskArgument } from './mask-targets.ts';

/** Mask overlaps, where every object has an outline. No mask becomes pixels. */
function maskGeometry(objects: readonly LabelledObject[], masks: readonly Rle[]): Geometry {
  const detectionAreas = new Float64Array(masks.length).map((_, at) => maskArea(masks[at]));
  // Metrics go through the objects of one detection before the next, so only the latest stays decoded.
  let latest: { detection: number; spans: Spans } | undefined;
  const writer = new SpanWriter();
  const truths = new Array<{ spans: Spans; area: number } | undefined>(objects.length);
  function truthOf(object: number, [height, width]: Rle['size']) {
    const spans = toSpans(objects[object].segmentation as Segmentation, { width, height }).slice();
    return { spans, area: sharedArea(spans, spans) };
  }
  return {
    detectionAreas,
    overlap(detection, object) {
      if (latest?.detection !== detection)
        latest = { detection, spans: decodeWith(writer, masks[detection]) };
      truths[object] ??= truthOf(object, masks[detection].size);
      const shared = sharedArea(latest.spans, truths[object].spans);
      const area = detectionAreas[detection];
      return shared && shared / (objects[object].crowd ? area : area + truths[object].area - shared);
    },
  };
}

export const maskField: LearntField<Rle> = {
  name: 'mask',
  target: 'masks',
  label: 'segmentation',
  words: {
    title: 'Mask',
    labels: 'outlines',
    remedy:
      'Export them with their polygons, or train a model for boxes, such as faster-rcnn-resnet18-fpn or a YOLO without -seg.',
  },
  move({ source, transform, box }) {
    const parts = polygonsOf(source).map((part) => clipRing(movePoints(part, transform), box));
    return parts.length > 0 ? parts : undefined;
  },
  pack: maskArgument,
  faultOf(mask, { width, height }) {
    if (mask?.size[0] === height && mask.size[1] === width) return undefined;
    const found = mask ? `a mask of ${mask.size[1]}×${mask.size[0]}` : 'no mask';
    return `${found}. To score masks, give each one of its image's size, here ${width}×${height}.`;
  },
  // No mask can be judged against an object that has only a box, so that box becomes a region to ignore.
  toScored: (object) =>
    object.segmentation ? object : { ...object, crowd: true, segmentation: [boxOutline(object.box)] },
  geometry: (objects, detections) =>
    maskGeometry(
      objects,
      detections.map(({ value }) => value),
    ),
};
