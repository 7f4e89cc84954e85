import { DetError, type EngineOptions } from '@det/core';
import { mention } from '@det/core/wording';
import { loadDetector } from '@det/models';
import { type Dataset, selectSplit } from '../data/dataset.ts';
import { detectSplit } from '../evaluate.ts';
import { fields } from '../fields/fields.ts';
import { matchForResampling } from '../metrics/interval.ts';
import { resampleAp } from '../metrics/resampling.ts';
import { detectionLimit } from '../training/validator.ts';
import { pairedDifference, type Resampled } from './difference.ts';
import { type Exposure, exposureOf, warnOfExposure } from './exposure.ts';
import { listNames, type NamedRun, type Scoring, scoresOf } from './scores.ts';

export interface FreshOptions extends EngineOptions {
  split: string;
  rename: Record<string, string>;
  onProgress?(progress: { done: number; total: number }): void;
}

const inRun =
  ({ name }: NamedRun) =>
  (cause: unknown): never => {
    if (!(cause instanceof DetError)) throw cause;
    throw new DetError(cause.code, `${name}: ${cause.message}`, { cause, option: cause.option });
  };

/** Scores each run's best checkpoint on one split. Only one model and its detections are held at a time. */
export async function freshScores(
  runs: readonly NamedRun[],
  data: Dataset,
  { split, rename, onProgress, ...engine }: FreshOptions,
): Promise<Scoring> {
  const bare = runs.filter(({ checkpoint }) => !checkpoint);
  if (bare.length > 0)
    throw new DetError(
      'missing-file',
      `There is no checkpoint to score in ${listNames(bare)}. Leave out ${mention('data')} to compare the stored scores.`,
      { option: 'data' },
    );
  const unknown = Object.keys(rename).find(
    (from) => !runs.some((run) => run.description?.classes.includes(from)),
  );
  if (unknown !== undefined)
    throw new DetError('bad-option', `Cannot rename '${unknown}': no run's model has that class.`, {
      option: 'rename',
    });
  const samples = selectSplit(data, split);
  if (samples.every(({ objects }) => objects.every(({ crowd }) => crowd)))
    throw new DetError(
      'bad-dataset',
      `The ${split} split has no objects to find. Choose another ${mention('split')}.`,
      {
        option: 'split',
      },
    );
  const rules = { classes: data.classes, maxDetections: detectionLimit(samples) };
  const baselines = new Map<string, Resampled>();
  const scoring: Scoring = { scored: [], warnings: [] };
  const exposures: Exposure[] = [];
  for (const [at, run] of runs.entries()) {
    const model = await loadDetector(run.checkpoint as string, engine);
    const { detections, metrics } = await detectSplit(model, data, {
      split,
      maxDetections: rules.maxDetections,
      rename: Object.fromEntries(Object.entries(rename).filter(([from]) => model.classes.includes(from))),
      onProgress: ({ done, total }) => onProgress?.({ done: at * total + done, total: runs.length * total }),
      onWarning: (message) => scoring.warnings.push(`${run.name}: ${message}`),
    }).catch(inRun(run));
    exposures.push(exposureOf(run, model, data, split));
    const isSeen = exposures[0] === 'seen' || exposures[at] === 'seen';
    const scores = scoresOf(metrics);
    for (const [name, score] of Object.entries(scores)) {
      const field = fields.find((one) => one.name === name);
      const matched = matchForResampling(samples, detections, rules, field);
      const resampled = { ap: score.ap, shifts: resampleAp(matched) };
      const baseline = baselines.get(name);
      if (at === 0) baselines.set(name, resampled);
      else if (baseline && isSeen) score.difference = { ap: score.ap - baseline.ap, verdict: 'seen photos' };
      else if (baseline) score.difference = pairedDifference(resampled, baseline, matched);
    }
    scoring.scored.push({ images: samples.length, scores });
  }
  scoring.warnings.push(...warnOfExposure(runs, exposures));
  return scoring;
}
