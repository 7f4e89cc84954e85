import type { Validation } from './events.ts';

/** AP, and for a model that gives masks the mean of its two APs. */
const scoreOf = ({ box, mask = box }: Validation): number => ((box.ap ?? 0) + (mask.ap ?? box.ap ?? 0)) / 2;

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
