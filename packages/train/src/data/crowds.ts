import { DetError } from '@det/core';
import { groupBy } from '@det/core/internal';
import { mention } from '@det/core/wording';
import type { Problem } from './dataset.ts';
import type { StatedImage } from './read/labels.ts';

/** Among fewer labels, the share of crowds says little. */
const MANY_LABELS = 10;
/** COCO has about one crowd in a hundred labels. */
const USUAL_SHARE = 0.1;

export const areMostLabels = (crowds: number, labels: number): boolean =>
  labels >= MANY_LABELS && 2 * crowds > labels;

export const unclearCrowds = (file: string, counted: string): Error =>
  new DetError(
    'bad-dataset',
    `${file}: ${counted}, which may be single objects or crowds. ` +
      `Give ${mention({ crowds: 'objects' })} to learn and score them, or ${mention({ crowds: 'regions' })} to ignore them.`,
    { option: 'crowds' },
  );

/** Reports a split with unusually many crowds, and throws if they are most of its labels. */
export function checkCrowds(root: string, images: readonly StatedImage[], problems: Problem[]): void {
  for (const [split, within] of groupBy(images, ({ splits }) => splits.at(0))) {
    let labels = 0;
    let crowds = 0;
    for (const { objects } of within) {
      labels += objects.length;
      for (const { crowd } of objects) if (crowd) crowds++;
    }
    const counted = `${crowds} of its ${labels} ${split ? `${split} ` : ''}labels are marked as crowds`;
    if (areMostLabels(crowds, labels)) throw unclearCrowds(root, counted);
    if (labels < MANY_LABELS || crowds <= USUAL_SHARE * labels) continue;
    const message = `${counted}; they are neither learnt nor scored, unless ${mention({ crowds: 'objects' })} is given`;
    problems.push({ file: root, message });
  }
}
