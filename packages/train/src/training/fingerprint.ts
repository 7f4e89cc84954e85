import { createHash } from 'node:crypto';
import { basename } from 'node:path';
import type { Sample } from '../data/dataset.ts';
import type { LearntField } from '../fields/field.ts';

/** What a resumed run checks a split against. */
export interface Fingerprint {
  images: number;
  digest: string;
}

/** Covers the images' names, sizes, order and labels, but not their folder, so a data set may move. */
export function fingerprint(samples: readonly Sample[], fields: readonly LearntField[]): Fingerprint {
  const hash = createHash('sha1');
  for (const { file, width, height, imageClass, objects, proposals } of samples) {
    const numbers = new Float64Array(6 * objects.length);
    objects.forEach(({ box, classId, crowd }, row) => {
      numbers.set([box.x1, box.y1, box.x2, box.y2, classId, Number(crowd)], 6 * row);
    });
    hash.update(`${basename(file)}/${width}/${height}/${imageClass}/${objects.length}/`).update(numbers);
    if (proposals) hash.update(proposals);
    for (const { label } of fields) hash.update(JSON.stringify(objects.map((object) => object[label])));
  }
  return { images: samples.length, digest: hash.digest('base64') };
}
