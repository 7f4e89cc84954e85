import { DetError } from '@det/core';
import { groupBy } from '@det/core/internal';
import type { Dataset, Sample } from '../data/dataset.ts';
import { listExamples } from '../data/problems.ts';

/** Ids that are file names come in either Unicode form. */
const keyOf = (id: string | number): string => (typeof id === 'string' ? id.normalize('NFC') : String(id));

/** A tool that writes a name such as 000139 as a number loses its zeros. */
const unpadded = (id: string | number): string => keyOf(id).replace(/^0+(?=\d+$)/, '');

/**
 * Gives the index in `samples` of the image that a results file means by an id, or nothing for one of the data set's
 * other images. Leading zeros count only where they tell images apart. An unknown id is an error, and so is one that
 * two of `samples` share.
 */
export function imageFinder(
  file: string,
  dataset: Dataset,
  samples: readonly Sample[],
): (id: string | number) => number | undefined {
  const indices = new Map<string, number>();
  for (const [index, sample] of samples.entries()) {
    const earlier = indices.get(keyOf(sample.id));
    if (earlier !== undefined) {
      throw new DetError(
        'bad-file',
        `${file}: image id ${sample.id} could mean ${samples[earlier].file} or ${sample.file}. ` +
          'Take one split at a time, with a different id for each image.',
      );
    }
    indices.set(keyOf(sample.id), index);
  }
  const known = new Set([samples, ...Object.values(dataset.splits)].flat().map(({ id }) => keyOf(id)));
  const padded = groupBy([...known], unpadded);
  return (id) => {
    if (known.has(keyOf(id))) return indices.get(keyOf(id));
    const alike = padded.get(unpadded(id));
    const own = alike?.filter((key) => indices.has(key)) ?? [];
    if (alike && own.length <= 1) return indices.get(own[0]);
    const problem = alike
      ? `image id ${id} could mean ${own.join(' or ')}`
      : `the data set has no image with id ${id}`;
    throw new DetError(
      'bad-file',
      `${file}: ${problem}. Use its own ids (${listExamples([...indices.keys()])}).`,
    );
  };
}
