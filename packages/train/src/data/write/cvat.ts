import { type ImageSize, maskBox, maskPixels, type Rle } from '@det/core';
import type { KeypointLayout } from '@det/models';
import type { LabelledObject } from '../dataset.ts';
import { nameSkeletons, skeletonLabelJson, skeletonLabelXml, skeletonXml } from './cvat-skeletons.ts';
import { unnamedMirror } from './keypoints.ts';
import { type LabelWriter, type Lose, outlineOf, type Part, roundPixels } from './writer.ts';
import { xmlTextFor } from './xml.ts';

const text = xmlTextFor('CVAT');

const checkbox = { input_type: 'checkbox', values: ['false'], default_value: 'false' };

/** CVAT keeps only the attributes that a task's labels declare. */
const ATTRIBUTES = [
  {
    declared: { name: 'score', input_type: 'number', values: ['0', '1', '0.001'], default_value: '1' },
    valueIn: ({ score }: LabelledObject) => score?.toFixed(3),
  },
  { declared: { name: 'is_crowd', ...checkbox }, valueIn: ({ crowd }: LabelledObject) => crowd },
  { declared: { name: 'difficult', ...checkbox }, valueIn: ({ difficult }: LabelledObject) => difficult },
];

/** The runs of zeros and ones, row by row, within the mask's bounds. */
function maskFields(mask: Rle): string {
  const { x1, y1, x2, y2 } = maskBox(mask);
  const { data, width } = maskPixels(mask);
  const runs = [0];
  for (let y = y1; y < y2; y++) {
    for (let x = x1; x < x2; x++) {
      if (data[y * width + x] === runs.length % 2) runs.push(0);
      runs[runs.length - 1]++;
    }
  }
  return `rle="${runs.join(', ')}" left="${x1}" top="${y1}" width="${x2 - x1}" height="${y2 - y1}"`;
}

function shapeOf(object: LabelledObject, size: ImageSize, lose: Lose): [tag: string, fields: string] {
  const outline = outlineOf(object, size, lose);
  if (!outline) {
    const [x1, y1, x2, y2] = [object.box.x1, object.box.y1, object.box.x2, object.box.y2].map(roundPixels);
    return ['box', `xtl="${x1}" ytl="${y1}" xbr="${x2}" ybr="${y2}"`];
  }
  if (Array.isArray(outline)) return ['polygon', `points="${outline.join(';')}"`];
  return ['mask', maskFields(outline)];
}

/** The data set's points, and the skeleton label of each class that has any. */
interface Skeletons {
  layout: KeypointLayout;
  names: Map<number, string>;
}

function objectXml(
  object: LabelledObject,
  label: string,
  size: ImageSize,
  lose: Lose,
  group: number,
  skeletons?: Skeletons,
): string {
  const [tag, fields] = shapeOf(object, size, lose);
  const source = object.score === undefined ? 'manual' : 'auto';
  const attributes = ATTRIBUTES.map(({ declared: { name }, valueIn }) =>
    valueIn(object) ? `<attribute name="${name}">${valueIn(object)}</attribute>` : '',
  );
  const name = object.keypoints && skeletons?.names.get(object.classId);
  const shared = `source="${source}"${name ? ` group_id="${group}"` : ''}`;
  const shape = `    <${tag} label="${label}" ${shared} occluded="0" ${fields} z_order="0">${attributes.join('')}</${tag}>\n`;
  return name && skeletons ? shape + skeletonXml(object, name, skeletons.layout, shared) : shape;
}

function* annotationsXml(
  parts: readonly Part[],
  classes: readonly string[],
  lose: Lose,
  skeletons?: Skeletons,
): Generator<string> {
  const labels = classes.map(text);
  yield '<?xml version="1.0" encoding="utf-8"?>\n<annotations>\n  <version>1.1</version>\n  <meta><task><labels>\n';
  for (const label of labels) yield `    <label><name>${label}</name></label>\n`;
  if (skeletons) for (const name of skeletons.names.values()) yield skeletonLabelXml(name, skeletons.layout);
  yield '  </labels></task></meta>\n';
  let id = 0;
  let group = 0;
  for (const { split, entries } of parts) {
    const subset = split ? ` subset="${split}"` : '';
    for (const { name, sample } of entries) {
      const shapes = sample.objects.map((object) =>
        objectXml(object, labels[object.classId], sample, lose, ++group, skeletons),
      );
      const size = `width="${sample.width}" height="${sample.height}"`;
      yield `  <image id="${id++}" name="${text(name)}"${subset} ${size}>\n${shapes.join('')}  </image>\n`;
    }
  }
  yield '</annotations>\n';
}

/** `annotations.xml` in "CVAT for images 1.1", and `labels.json` for the raw editor of a new task's labels. */
export const cvatWriter: LabelWriter = {
  pairsByStem: true,
  sharesFolder: true,
  holdsKeypoints: true,
  imageFolder: () => 'images',

  *files(parts, classes, lose, layout) {
    const objects = parts.flatMap(({ entries }) => entries.flatMap(({ sample }) => sample.objects));
    const skeletons = layout && { layout, names: nameSkeletons(classes, objects) };
    yield ['annotations.xml', annotationsXml(parts, classes, lose, skeletons)];
    const attributes = ATTRIBUTES.filter(({ valueIn }) => objects.some(valueIn)).map(({ declared }) => ({
      ...declared,
      mutable: false,
    }));
    const labels: object[] = classes.map((name) => ({ name, type: 'any', attributes }));
    if (skeletons) {
      for (const name of skeletons.names.values()) {
        if (unnamedMirror(skeletons.layout)) lose('CVAT has no "flip_idx", so it is dropped', 'class');
        labels.push(skeletonLabelJson(name, skeletons.layout));
      }
    }
    yield ['labels.json', `${JSON.stringify(labels, null, 2)}\n`];
  },
};
