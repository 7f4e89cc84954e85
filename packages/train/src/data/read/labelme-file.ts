import { type ImageSize, loadImage, maskBox, parseOptions } from '@det/core';
import { readText } from '@det/core/internal';
import { z } from 'zod';
import type { Problem } from '../dataset.ts';
import { jsonClassName, jsonNumber } from '../fields.ts';
import { parseJson } from '../json-lists.ts';
import { type Attribute, addExtra, applyAttributes, isYes } from './attributes.ts';
import type { ClassList } from './class-list.ts';
import { attachPoints, type LonePoint } from './keypoints.ts';
import type { StatedImage } from './labels.ts';
import {
  ellipsePoints,
  type Geometry,
  groupShapes,
  patchGeometry,
  polygonGeometry,
  type Shape,
} from './shapes.ts';

const named = z.record(z.string(), z.unknown()).optional().catch(undefined);

const shape = z.object({
  label: jsonClassName,
  points: z.array(z.tuple([jsonNumber, jsonNumber])),
  /** The first versions drew only polygons. */
  shape_type: z.string().nullish(),
  group_id: z.union([z.number(), z.string()]).nullish(),
  /** A PNG, in base 64. */
  mask: z.string().nullish(),
  flags: named,
  /** X-AnyLabeling adds these. */
  attributes: named,
  difficult: z.unknown().optional(),
  score: z.unknown().optional(),
});

const document = z.looseObject({
  shapes: z.array(shape),
  imagePath: z.string().nullish(),
  /** The image's file, in base 64. */
  imageData: z.string().nullish().catch(undefined),
  imageWidth: jsonNumber.nullish(),
  imageHeight: jsonNumber.nullish(),
});

/** LabelMe's own converters give these labels no object. */
const RESERVED_LABELS = ['__ignore__', '_background_'];

/** The flags that mark a point as hidden. X-AnyLabeling uses `difficult`. */
const HIDDEN = /^(occluded|hidden|difficult)$/i;

async function paintedGeometry(png: string, [left, top]: number[], size: ImageSize): Promise<Geometry> {
  const { pixels } = await loadImage(Buffer.from(png, 'base64'), { ignoreAlpha: true });
  const patch = { ...pixels, data: pixels.data.filter((_, at) => at % 3 === 0) };
  return patchGeometry(patch, Math.trunc(left), Math.trunc(top), size);
}

async function geometryOf(
  { shape_type: type, points, mask }: z.output<typeof shape>,
  size: ImageSize,
  report: (message: string) => void,
): Promise<Geometry | undefined> {
  const flat = points.flat();
  switch (type?.trim().toLowerCase() || 'polygon') {
    // A rectangle starts at whichever corner was clicked first, so its corners are never "swapped".
    case 'rectangle':
      return { box: maskBox([flat]) };
    case 'oriented_rectangle':
    case 'rotation':
      return { box: maskBox([flat]), extras: ['angles'] };
    case 'polygon':
      return polygonGeometry(flat, report);
    case 'circle': {
      const radius = Math.hypot(flat[2] - flat[0], flat[3] - flat[1]);
      return points.length === 2 ? polygonGeometry(ellipsePoints(flat, [radius, radius]), report) : undefined;
    }
    case 'mask':
      return paintedGeometry(mask ?? '', flat, size).catch(() => {
        report("its mask or the image's size cannot be read, so only its box is kept");
        return { box: maskBox([flat]) };
      });
  }
}

const readDocument = async (file: string) =>
  parseOptions(document, parseJson(file, await readText(file), 1), file);

/** The picture that a LabelMe file holds. It is read each time, so that a data set's pictures are never all in memory. */
export const readEmbeddedImage = async (file: string): Promise<Buffer> =>
  Buffer.from((await readDocument(file)).imageData?.replace(/^data:[^,]*,/, '') ?? '', 'base64');

/** Reads one LabelMe file. `imagePath` is as the file gives it. */
export async function readLabelmeFile(file: string, classes: ClassList, problems: Problem[]) {
  const { shapes: written, imagePath, imageData, imageWidth, imageHeight } = await readDocument(file);
  const size = { width: imageWidth ?? 0, height: imageHeight ?? 0 };
  const shapes: Shape[] = [];
  const points: LonePoint[] = [];
  for (const [index, drawn] of written.entries()) {
    const { label, shape_type, group_id, flags, attributes, difficult, score } = drawn;
    const position = index + 1;
    const report = (message: string) => problems.push({ file, message: `shape ${position}: ${message}` });
    if (RESERVED_LABELS.includes(label)) {
      report(`"${label}" is not a class, so it is dropped`);
      continue;
    }
    const group = group_id ?? undefined;
    const all: Attribute[] = [flags, attributes, { difficult }].flatMap((set) => Object.entries(set ?? {}));
    if (shape_type?.trim().toLowerCase() === 'point' && drawn.points.length === 1) {
      const [[x, y]] = drawn.points;
      const isHidden = all.some(([name, value]) => HIDDEN.test(name) && isYes(value));
      points.push({ position, group, point: { name: label, x, y, visibility: isHidden ? 1 : 2 } });
      continue;
    }
    const geometry = await geometryOf(drawn, size, report);
    if (!geometry) {
      report(`this "${shape_type}" is not a rectangle, polygon, circle, mask or point, so it is dropped`);
      continue;
    }
    const stated: Shape = {
      classId: classes.idOf(label),
      position,
      group,
      ...geometry,
    };
    if (typeof score === 'number') addExtra(stated, 'scores');
    shapes.push(applyAttributes(stated, all));
  }
  const objects = groupShapes(shapes);
  attachPoints(objects, points, { file, word: 'shape', problems });
  const labels: Pick<StatedImage, 'width' | 'height' | 'objects'> = { ...size, objects };
  return { labelFile: file, labels, imagePath: imagePath ?? '', isEmbedded: Boolean(imageData) };
}
