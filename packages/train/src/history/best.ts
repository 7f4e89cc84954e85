import { isTelling } from '../metrics/interval.ts';
import { scoredFields } from '../metrics/metrics.ts';
import type { Validation } from './events.ts';

/** An AP from fewer images says too little. */
export const fewestImages = 16;

/** The mean of the boxes' AP and those of the instance fields. */
function scoreOf(validation: Validation): number {
  const ofBoxes = validation.box.ap ?? 0;
  const ofFields = scoredFields(validation).map(({ figures }) => figures.ap ?? ofBoxes);
  return ofFields.reduce((sum, ap) => sum + ap, ofBoxes) / (1 + ofFields.length);
}

/** Whether no term of its loss is NaN or infinite. A stored run has null for those. */
export const hasFiniteLoss = ({ validationLosses = {} }: Validation): boolean =>
  Object.values(validationLosses).every(Number.isFinite);

/** Whether it scored a trained model before the run had changed it. */
export const isStart = ({ step, stage }: Validation): boolean => step === 0 && !stage;

/** Among such scores the highest is only the luckiest. Version 0.1 stored no interval, and chose by the score alone. */
export const isTooUncertain = ({ images, interval }: Validation): boolean =>
  interval !== undefined && (images < fewestImages || !isTelling(interval));

/**
 * Of the validations with a finite loss, the one with the highest score, and the later of two equal ones. One after a
 * stage, or on too few images to tell, supersedes all before it. None does that scores lower than the run's start,
 * if that knew all the classes.
 */
export function bestOf(validations: readonly Validation[]): Validation | undefined {
  const finite = validations.filter((one) => hasFiniteLoss(one) && !one.lacksClasses);
  const start = finite.find(isStart);
  return finite
    .filter((validation) => !start || scoreOf(validation) >= scoreOf(start))
    .reduce<Validation | undefined>(
      (best, next) =>
        !best || next.stage || isTooUncertain(next) || scoreOf(next) >= scoreOf(best) ? next : best,
      undefined,
    );
}

/**
 * Whether the last `patience` validations brought no higher score. A model that still scores 0 has not begun. A trained
 * model's start does not count, since its score usually dips while the learning rate is high.
 */
export function hasStalled(validations: readonly Validation[], patience = Infinity): boolean {
  const scores = validations
    .filter((validation) => !isStart(validation))
    .map((validation) => (hasFiniteLoss(validation) ? scoreOf(validation) : 0));
  const highest = scores.reduce((most, score) => Math.max(most, score), 0);
  return highest > 0 && scores.length - 1 - scores.indexOf(highest) >= patience;
}
