import { mention } from '@det/core/wording';
import { bestOf } from '../history/best.ts';
import { scoredFields } from '../metrics/metrics.ts';
import type { StoredRun } from '../stored/run.ts';
import type { ComparedRun, Difference } from './comparison.ts';
import { unpairedDifference } from './difference.ts';
import { listNames, type NamedRun, type Scoring, scoresOf, trainedOnAll } from './scores.ts';

/**
 * Whether two runs were validated on the same photos and labels, if their files tell. A digest also covers the labels
 * of the fields that a model learns, so those of a box model and a mask model differ for one split.
 */
function shareSplit(first: StoredRun, second: StoredRun): boolean | undefined {
  const [one, other] = [first, second].map(({ state }) => state?.data.val);
  if (!one || !other) return undefined;
  if (one.digest === other.digest) return true;
  const [own, others] = [first, second].map(({ validations }) =>
    scoredFields(validations[0])
      .map(({ name }) => name)
      .join(),
  );
  return one.images === other.images && own !== others ? undefined : false;
}

/** The scores of each run's best validation, judged by the intervals that the runs stored. */
export function storedScores(runs: readonly NamedRun[]): Scoring {
  const scored = runs.map((run): Pick<ComparedRun, 'images' | 'scores'> => {
    const best = bestOf(run.validations);
    return { images: best?.images ?? 0, scores: best ? scoresOf(best) : {} };
  });
  const onAll = runs.filter(trainedOnAll);
  const unscored = runs.filter((run, at) => !scored[at].scores.box && !trainedOnAll(run));
  const apart: NamedRun[] = [];
  const unchecked: NamedRun[] = [];
  for (const [at, run] of runs.entries()) {
    if (at === 0 || !scored[at].scores.box || !scored[0].scores.box) continue;
    const isShared = shareSplit(runs[0], run);
    if (!isShared) (isShared === false ? apart : unchecked).push(run);
    for (const [name, score] of Object.entries(scored[at].scores)) {
      const baseline = scored[0].scores[name as keyof ComparedRun['scores']];
      if (!baseline) continue;
      const apartDifference: Difference = { ap: score.ap - baseline.ap, verdict: 'other photos' };
      score.difference = isShared === false ? apartDifference : unpairedDifference(score, baseline);
    }
  }
  const bare = runs.filter((_, at) => scored[at].scores.box && !scored[at].scores.box.interval);
  const faults: [NamedRun[], string][] = [
    [unscored, 'No validation score is stored for'],
    [bare, 'The noise is unknown, since no interval is stored for'],
    [apart, `The validation photos or labels of '${runs[0].name}' are not those of`],
    [unchecked, `The files do not show whether '${runs[0].name}' was validated on the same photos as`],
  ];
  const remedy = `${mention('data')} scores all runs on one split.`;
  const warnings = faults.flatMap(([some, fault]) =>
    some.length > 0 ? `${fault} ${listNames(some)}. ${remedy}` : [],
  );
  if (onAll.length > 0)
    warnings.push(
      `No photo was held out of training, so there is no score, for ${listNames(onAll)}. Give new photos as ${mention('data')}.`,
    );
  return { scored, warnings };
}
