import type { Interval, Intervals } from '../metrics/interval.ts';
import { type Figures, type Metrics, scoredFields } from '../metrics/metrics.ts';
import type { StoredRun } from '../stored/run.ts';
import type { ComparedRun } from './comparison.ts';

export type NamedRun = StoredRun & Pick<ComparedRun, 'name' | 'folder'>;

/** Each run's scores, by one way of getting them. */
export interface Scoring {
  scored: Pick<ComparedRun, 'images' | 'scores'>[];
  warnings: string[];
}

/** The APs of a validation or an evaluation that are defined. */
export function scoresOf(all: Omit<Metrics, 'classes'> & Intervals): ComparedRun['scores'] {
  const entry = (name: string, { ap, ap50 }: Figures, interval?: Interval) =>
    ap === null ? [] : [[name, { ap, ap50, interval }]];
  return Object.fromEntries([
    ...entry('box', all.box, all.interval),
    ...scoredFields(all).flatMap(({ name, figures }) => entry(name, figures, all[`${name}Interval`])),
  ]);
}

/** Whether a run left no image to validate on. metrics.jsonl tells that also where the last checkpoint is gone. */
export const trainedOnAll = ({ state, validations }: StoredRun): boolean =>
  Boolean(state?.recipe.trainOnAll) || validations.some(({ images }) => images === 0);

const mostNamed = 5;

/** "'a', 'b' and 'c'", or the first few and how many more. */
export function listNames(runs: readonly { name: string }[]): string {
  const names = runs.slice(0, mostNamed).map(({ name }) => `'${name}'`);
  const rest = runs.length > mostNamed ? [`${runs.length - mostNamed} more`] : [];
  return new Intl.ListFormat('en-GB').format([...names, ...rest]);
}
