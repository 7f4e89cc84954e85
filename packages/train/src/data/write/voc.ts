import { posix } from 'node:path';
import type { LabelledObject } from '../dataset.ts';
import { encodeVocMasks, MASK_FOLDER, MOST_MASKS } from '../voc-masks.ts';
import { type Entry, type LabelWriter, type Lose, type OutputFile, roundPixels } from './writer.ts';
import { xmlTextFor } from './xml.ts';

const text = xmlTextFor('VOC');

/** The development kit and its imitators need `pose` and `truncated`, which det does not keep. */
const objectXml = (
  { classId, box, crowd, difficult, unclipped }: LabelledObject,
  classes: readonly string[],
) => `
  <object>
    <name>${text(classes[classId])}</name>
    <pose>Unspecified</pose>
    <truncated>${unclipped ? 1 : 0}</truncated>
    <difficult>${difficult || crowd ? 1 : 0}</difficult>
    <bndbox>
      <xmin>${roundPixels(box.x1)}</xmin>
      <ymin>${roundPixels(box.y1)}</ymin>
      <xmax>${roundPixels(box.x2)}</xmax>
      <ymax>${roundPixels(box.y2)}</ymax>
    </bndbox>
  </object>`;

function* imageFiles(
  { sample, name, stem }: Entry,
  classes: readonly string[],
  lose: Lose,
): Generator<OutputFile> {
  const { width, height, objects } = sample;
  const outlines = objects.map(({ segmentation }) => segmentation);
  const hasMasks = outlines.some(Boolean);
  for (const [index, { crowd, segmentation, score }] of objects.entries()) {
    if (score !== undefined) lose('VOC has no scores, so they are dropped');
    if (crowd) lose('VOC has no crowds, so they are marked "difficult"');
    if (!segmentation) continue;
    if (index >= MOST_MASKS) lose(`VOC has masks for an image's first ${MOST_MASKS} objects only`);
    else if (Array.isArray(segmentation)) lose('VOC has no polygons, so they become masks of pixels');
  }
  yield [
    `Annotations/${stem}.xml`,
    `<annotation>
  <filename>${text(posix.basename(name))}</filename>
  <size>
    <width>${width}</width>
    <height>${height}</height>
    <depth>3</depth>
  </size>
  <segmented>${Number(hasMasks)}</segmented>${objects.map((object) => objectXml(object, classes)).join('')}
</annotation>
`,
  ];
  if (!hasMasks) return;
  const { png, covered } = encodeVocMasks(outlines, sample);
  for (let count = 0; count < covered; count++)
    lose("VOC's masks cannot overlap, so the earlier object keeps the shared pixels");
  yield [`${MASK_FOLDER}/${stem}.png`, png];
}

/** `Annotations/`, `JPEGImages/`, `ImageSets/Main/SPLIT.txt` and, for masks, `SegmentationObject/`. */
export const vocWriter: LabelWriter = {
  pairsByStem: true,
  sharesFolder: true,
  imageFolder: () => 'JPEGImages',

  *files(parts, classes, lose) {
    const unused = new Set(classes.keys());
    for (const { split, entries } of parts) {
      if (split) yield [`ImageSets/Main/${split}.txt`, entries.map(({ stem }) => `${stem}\n`).join('')];
      for (const entry of entries) {
        for (const { classId } of entry.sample.objects) unused.delete(classId);
        yield* imageFiles(entry, classes, lose);
      }
    }
    for (const _ of unused) lose('VOC has no list of classes, so those without objects are dropped', 'class');
  },
};
