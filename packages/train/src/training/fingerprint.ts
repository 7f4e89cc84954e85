import { createHash } from 'node:crypto';
import { basename } from 'node:path';
import type { Sample } from '../data/dataset.ts';

/** What a resumed run checks a split against. */
export interface Fingerprint {
  images: number;
  digest: string;
}

/** Covers the images' names, sizes, order and labels, but not their folder, so a data set may move. */
export function fingerprint(samples: readonly Sample[], withMasks: boolean): Fingerprint {
  const hash = createHash('sha1');
  for (const { file, width, height, imageClass, objects, proposals } of samples) {
    const numbers = new Float64Array(6 * objects.length);
    objects.forEach(({ box, classId, crowd }, row) => {
      numbers.set([box.x1, box.y1, box.x2, box.y2, classId, Number(crowd)], 6 * row);
    });
    hash.update(`${basename(file)}/${width}/${height}/${imageClass}/${objects.length}/`).update(numbers);
    if (proposals) hash.update(proposals);
    if (withMasks) hash.update(JSON.stringify(objects.map(({ segmentation }) => segmentation)));
  }
  return { images: samples.length, digest: hash.digest('base64') };
}
