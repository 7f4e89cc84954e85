import { bestOf, fewestImages, hasFiniteLoss, isStart, isTooUncertain } from '../history/best.ts';
import type { Validation } from '../history/events.ts';
import { totalLoss } from '../history/loss-means.ts';
import { decimal, tenths } from './markup.ts';

/** Whether a longer run would score higher, with the evidence in a sentence. */
export interface Outlook {
  helps: 'probably' | 'little' | 'no' | 'unknown';
  reason: string;
}

/** Below this AP, a model has hardly begun to learn. */
const leastAp = 0.02;
/** A smaller change of AP within a run is taken as none. */
const leastChange = 0.02;
/** A validation loss this many times its lowest has risen. */
const risenLoss = 1.1;

const apOf = ({ box }: Validation): number => box.ap ?? 0;
const highest = (validations: readonly Validation[]): Validation =>
  validations.reduce((top, next) => (apOf(next) > apOf(top) ? next : top));

function hasLossRisen(validations: readonly Validation[]): boolean {
  const losses = validations.flatMap(({ validationLosses }) =>
    validationLosses ? totalLoss(validationLosses) : [],
  );
  return losses[losses.length - 1] > risenLoss * losses.reduce((a, b) => Math.min(a, b), Infinity);
}

/**
 * A rule of thumb for a finished run. The schedule flattens the end of every curve, so the last slope says little.
 * What the second half gained is the evidence instead, as it is what the last doubling of the run brought.
 */
export function outlookOf(validations: readonly Validation[]): Outlook {
  const scored = validations.filter((one) => !one.stage && one.box.ap !== null && hasFiniteLoss(one));
  const last = scored.at(-1);
  if (!last?.step) return { helps: 'unknown', reason: 'The run has no AP to go by.' };
  if (last.images < fewestImages || isTooUncertain(last))
    return { helps: 'unknown', reason: 'There are too few validation photos.' };
  const top = highest(scored);
  if (apOf(top) < leastAp)
    return {
      helps: 'probably',
      reason: 'AP has hardly left 0. If a longer run stays there, check the labels.',
    };
  if (isStart(scored[0]) && bestOf(scored) === scored[0])
    return {
      helps: 'no',
      reason: `No validation beat the AP of ${decimal(apOf(scored[0]))} that the run began with. Try a lower learning rate, or more photos.`,
    };
  if (top.step <= 0.75 * last.step && (apOf(top) - apOf(last) >= leastChange || hasLossRisen(scored)))
    return {
      helps: 'no',
      reason: `AP was highest at epoch ${tenths(top.epoch)} of ${tenths(last.epoch)}, and the model has done worse on the validation photos since. Add photos or augmentation.`,
    };
  // The validations of a short run may all miss its middle by a few steps.
  const firstHalf = scored.filter(({ step }) => step <= 0.55 * last.step);
  if (!firstHalf.some(({ step }) => step > 0))
    return { helps: 'unknown', reason: 'The first half of the run has no validation to compare with.' };
  const before = highest(firstHalf);
  const gain = apOf(top) - apOf(before);
  return gain >= leastChange
    ? {
        helps: 'probably',
        reason: `AP rose by ${decimal(gain)} after epoch ${tenths(before.epoch)}. Try twice as long.`,
      }
    : {
        helps: 'little',
        reason: `AP rose by less than ${leastChange} after epoch ${tenths(before.epoch)}. More photos or a larger size may do more.`,
      };
}
