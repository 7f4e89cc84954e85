import { type ImageSize, maxImagePixels } from '@det/core';
import type { XmlElement } from '@det/core/internal';
import type { Problem } from '../dataset.ts';
import { tidyName } from '../fields.ts';
import { type Attribute, applyAttributes } from './attributes.ts';
import type { ClassList } from './class-list.ts';
import { readSkeleton, type SkeletonLabel } from './cvat-skeletons.ts';
import { boxAround } from './keypoints.ts';
import {
  ellipsePoints,
  type Geometry,
  patchGeometry,
  polygonGeometry,
  type Shape,
  turnedBounds,
} from './shapes.ts';
import { elementError, xmlNumber, xmlPoints } from './xml-fields.ts';

const numbersOf = (file: string, element: XmlElement, ...names: string[]): number[] =>
  names.map((name) => xmlNumber(file, element, name, element.attributes[name]));

/** Degrees, clockwise about the shape's centre. */
const rotationOf = (file: string, element: XmlElement): number =>
  xmlNumber(file, element, 'rotation', element.attributes.rotation ?? '0');

function boxGeometry(file: string, element: XmlElement): Geometry {
  const [x1, y1, x2, y2] = numbersOf(file, element, 'xtl', 'ytl', 'xbr', 'ybr');
  const degrees = rotationOf(file, element);
  const box = { x1, y1, x2, y2 };
  return degrees === 0 ? { box } : turnedBounds(box, degrees);
}

/** A mask's `rle` holds the runs of zeros and ones, row by row, within its own rectangle. */
function maskGeometry(file: string, element: XmlElement, size: ImageSize): Geometry | undefined {
  const [left, top, width, height] = numbersOf(file, element, 'left', 'top', 'width', 'height');
  const runs = (element.attributes.rle ?? '').split(',').map((run) => xmlNumber(file, element, 'rle', run));
  const pixels = width * height;
  const isWhole = [
    ...runs,
    width,
    height,
    size.width - 1,
    size.height - 1,
    Math.abs(left),
    Math.abs(top),
  ].every((value) => Number.isInteger(value) && value >= 0);
  const isInLimit = Math.max(pixels, width, size.width * size.height) <= maxImagePixels;
  if (!isWhole || !isInLimit || runs.reduce((sum, run) => sum + run) !== pixels) return undefined;
  const data = new Uint8Array(pixels);
  let at = 0;
  for (const [index, run] of runs.entries()) {
    data.fill(index % 2, at, at + run);
    at += run;
  }
  return patchGeometry({ data, width, height }, left, top, size);
}

function geometryOf(
  file: string,
  element: XmlElement,
  size: ImageSize,
  report: (message: string) => void,
): Geometry | undefined {
  switch (element.name) {
    case 'box':
      return boxGeometry(file, element);
    case 'polygon':
      return polygonGeometry(xmlPoints(file, element), report);
    case 'ellipse': {
      const [x, y, ...radii] = numbersOf(file, element, 'cx', 'cy', 'rx', 'ry');
      return polygonGeometry(ellipsePoints([x, y], radii, rotationOf(file, element)), report);
    }
    case 'mask': {
      const geometry = maskGeometry(file, element, size);
      if (geometry) return geometry;
      report("its runs or the image's size do not fit its mask, so only its box is kept");
      const [x1, y1, width, height] = numbersOf(file, element, 'left', 'top', 'width', 'height');
      return { box: { x1, y1, x2: x1 + width, y2: y1 + height } };
    }
  }
}

function attributesOf(element: XmlElement, owner: XmlElement): Attribute[] {
  const own = element.children
    .filter(({ name }) => name !== 'points')
    .map(({ attributes, text }): Attribute => [attributes.name ?? '', text]);
  own.push(['occluded', element.attributes.occluded]);
  if (owner !== element) own.push(['track_id', owner.attributes.id]);
  return own;
}

interface Context {
  file: string;
  classes: ClassList;
  skeletons: ReadonlyMap<string, SkeletonLabel>;
  problems: Problem[];
}

/** Reads an element that is drawn on an image of `size`. `owner`, itself or its track, has the label and the group. */
export function readCvatShape(
  { file, classes, skeletons, problems }: Context,
  element: XmlElement,
  owner: XmlElement,
  size: ImageSize,
): Shape | undefined {
  const { label = '', group_id: group = '0' } = owner.attributes;
  const report = (message: string) => problems.push({ file, message: `line ${element.line}: ${message}` });
  const keypoints =
    element.name === 'skeleton' && readSkeleton(file, element, skeletons.get(tidyName(label)));
  // A track's skeleton that has left the frame has all its points outside.
  if (keypoints && keypoints.length === 0) return undefined;
  const geometry = keypoints
    ? { ...boxAround(keypoints), keypoints }
    : geometryOf(file, element, size, report);
  if (!geometry) {
    report(`this <${element.name}> outlines no region, so it is dropped`);
    return undefined;
  }
  if (!label.trim()) throw elementError(file, owner, `the <${owner.name}> has no label`);
  const shape: Shape = {
    classId: classes.idOf(label),
    position: element.line,
    group: group === '0' ? undefined : group,
    ...geometry,
  };
  return applyAttributes(shape, attributesOf(element, owner));
}
