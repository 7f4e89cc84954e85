import { scoredFields } from '../metrics/metrics.ts';
import type { Validation } from './events.ts';

/** The mean of the boxes' AP and those of the instance fields. */
function scoreOf(validation: Validation): number {
  const ofBoxes = validation.box.ap ?? 0;
  const ofFields = scoredFields(validation).map(({ figures }) => figures.ap ?? ofBoxes);
  return ofFields.reduce((sum, ap) => sum + ap, ofBoxes) / (1 + ofFields.length);
}

/** Whether no term of its loss is NaN or infinite. A stored run has null for those. */
export const hasFiniteLoss = ({ validationLosses = {} }: Validation): boolean =>
  Object.values(validationLosses).every(Number.isFinite);

/**
 * Of the validations with a finite loss, the one with the highest score, and the later of two equal ones. A stage's
 * supersedes all before it.
 */
export const bestOf = (validations: readonly Validation[]): Validation | undefined =>
  validations
    .filter(hasFiniteLoss)
    .reduce<Validation | undefined>(
      (best, next) => (!best || next.stage || scoreOf(next) >= scoreOf(best) ? next : best),
      undefined,
    );

/** Whether the last `patience` validations brought no higher score. A model that still scores 0 has not begun. */
export function hasStalled(validations: readonly Validation[], patience = Infinity): boolean {
  const scores = validations.map((validation) => (hasFiniteLoss(validation) ? scoreOf(validation) : 0));
  const highest = scores.reduce((most, score) => Math.max(most, score), 0);
  return highest > 0 && scores.length - 1 - scores.indexOf(highest) >= patience;
}
