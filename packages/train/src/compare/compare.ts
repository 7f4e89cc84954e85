import { realpath } from 'node:fs/promises';
import { basename, resolve } from 'node:path';
import { DetError, parseOptions } from '@det/core';
import { engineOptionsSchema, functionSchema } from '@det/core/internal';
import { mention } from '@det/core/wording';
import { z } from 'zod';
import type { Dataset } from '../data/dataset.ts';
import { evaluateDefaults } from '../defaults.ts';
import { bestOf, isStart } from '../history/best.ts';
import { meanLosses, totalLoss } from '../history/loss-means.ts';
import { progressOf, readRun, type StoredRun } from '../stored/run.ts';
import type { ComparedRun, Comparison } from './comparison.ts';
import { freshScores } from './fresh-scores.ts';
import { listNames, type NamedRun } from './scores.ts';
import { storedScores } from './stored-scores.ts';

const schema = z.object({
  /** Scores every run's best checkpoint on this data set, photo by photo, which tells smaller differences from noise. */
  data: z.custom<Dataset>((value) => Boolean((value as Dataset)?.splits), 'a data set').optional(),
  /** By default, `val`. */
  split: z.string().optional(),
  /** As for `evaluate`. A pair applies to the models that have the class. */
  rename: z.record(z.string(), z.string()).optional(),
  ...engineOptionsSchema.shape,
  /** Counts the images of all runs. */
  onProgress: functionSchema<(progress: { done: number; total: number }) => void>().optional(),
});

export type CompareOptions = z.input<typeof schema>;

async function readRuns(folders: readonly string[]): Promise<NamedRun[]> {
  if (!Array.isArray(folders) || folders.length < 2 || folders.some((folder) => typeof folder !== 'string'))
    throw new DetError('bad-option', 'A comparison takes the folders of two runs or more.');
  const names = folders.map((folder) => basename(resolve(folder)));
  const areDistinct = new Set(names).size === names.length;
  const seen = new Set<string>();
  const runs: NamedRun[] = [];
  for (const [at, folder] of folders.entries()) {
    runs.push({ name: areDistinct ? names[at] : folder, folder, ...(await readRun(folder)) });
    if (seen.add(await realpath(folder)).size === at)
      throw new DetError('bad-option', `The run in ${folder} is given twice. Name each run once.`);
  }
  return runs;
}

function settingsOf({ description, state }: StoredRun): ComparedRun['settings'] {
  if (!description) return {};
  const { model, preprocessing, classes, config } = description;
  const training = state && { trainingImages: state.data.train.images, ranks: state.ranks, ...state.recipe };
  return { model, size: preprocessing.size, classes: classes.length, config, ...training };
}

const lossesOf = ({ state, validations }: StoredRun): ComparedRun['losses'] =>
  state
    ? state.trace.map((stretch) => ({ epoch: stretch.epoch, loss: totalLoss(meanLosses(stretch)) }))
    : validations.flatMap(({ epoch, losses }) =>
        Object.keys(losses).length > 0 ? { epoch, loss: totalLoss(losses) } : [],
      );

/**
 * Sets training runs side by side, and says whether each one's AP differs from the first one's by more than the noise
 * that the choice of photos causes. `folders` are those that `train` wrote.
 *
 * @example
 * const { runs } = await compareRuns(['runs/small', 'runs/large'], { data });
 * console.log(runs[1].scores.box?.difference); // { ap: 0.031, noise: 0.018, verdict: 'better' }
 */
export async function compareRuns(
  folders: readonly string[],
  options: CompareOptions = {},
): Promise<Comparison> {
  const { data, ...scoring } = parseOptions(schema, options, 'compareRuns');
  const stray = (['split', 'rename'] as const).find((option) => scoring[option] !== undefined);
  if (stray && !data)
    throw new DetError('bad-option', `${mention(stray)} goes with ${mention('data')}.`, { option: stray });
  const { split = evaluateDefaults.split, rename = {} } = scoring;
  const stored = await readRuns(folders);
  const { scored, warnings } = data
    ? await freshScores(stored, data, { ...scoring, split, rename })
    : storedScores(stored);
  const runs = stored.map((run, at): ComparedRun => {
    const { name, folder, validations } = run;
    return {
      name,
      folder,
      ...progressOf(run),
      settings: settingsOf(run),
      ...scored[at],
      validations,
      losses: lossesOf(run),
    };
  });
  const unchanged = runs.filter(({ validations }) => {
    const best = bestOf(validations);
    return best && isStart(best);
  });
  if (unchanged.length > 0)
    warnings.push(
      `No validation beat the start in ${listNames(unchanged)}, so the score is that of the model that training began with.`,
    );
  const unfinished = runs.filter(({ isFinished }) => isFinished === false);
  if (unfinished.length > 0)
    warnings.push(
      `Training has not finished in ${listNames(unfinished)}, and AP often gains most at the end.`,
    );
  return { runs, split: data && split, warnings };
}
