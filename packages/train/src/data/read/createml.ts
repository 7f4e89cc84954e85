import { z } from 'zod';
import { jsonClassName, jsonNumber } from '../fields.ts';
import type { ClassList } from './class-list.ts';
import { imageListFormat, type ListEntry } from './image-list.ts';
import { centredBox } from './shapes.ts';

const objects = z
  .array(
    z.object({
      label: jsonClassName,
      /** Pixels. `x` and `y` are the centre. */
      coordinates: z.object({ x: jsonNumber, y: jsonNumber, width: jsonNumber, height: jsonNumber }),
    }),
  )
  .nullish();

/** Both spellings of each key are in use. */
const entry = z
  .object({
    image: z.string().optional(),
    imagefilename: z.string().optional(),
    annotations: objects,
    annotation: objects,
  })
  .refine(({ image, imagefilename }) => image || imagefilename, 'an entry with an "image"');

function readEntry(
  { image, imagefilename, annotations, annotation }: z.output<typeof entry>,
  classes: ClassList,
): ListEntry {
  const name = image || imagefilename || '';
  const stated = (annotations ?? annotation ?? []).map(
    ({ label, coordinates: { x, y, width, height } }, index) => ({
      classId: classes.idOf(label),
      box: centredBox([x, y, width, height]),
      position: `${index + 1} of ${name}`,
    }),
  );
  return { name, objects: stated };
}

/** Apple's CreateML, as Roboflow and labelImg write it: a JSON list of images, for a split or for each image. */
export const createml = imageListFormat({
  description: 'CreateML (a .json list of images with "annotations" and their "coordinates")',
  position: 'object',
  units: 'pixels',
  start:
    /^\s*\[\s*\{(?=.*"image(filename)?"\s*:\s*")(?=.*"annotations?"\s*:\s*\[\s*[\]{])(?!.*"(result|data)"\s*:)/s,
  entry,
  readEntry,
});
