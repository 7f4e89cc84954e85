import { existsSync } from 'node:fs';
import { dirname } from 'node:path';
import { DetError, readSafetensorsMetadata } from '@det/core';
import { readLines } from '@det/core/internal';
import { type Description, descriptionOf } from '@det/models/internal';
import { z } from 'zod';
import { fields } from '../fields/fields.ts';
import { hasStalled } from '../history/best.ts';
import type { Validation } from '../history/events.ts';
import { runFilesOf } from '../history/run-files.ts';
import type { RunState } from '../training/run-folder.ts';

/** What is left of a run's folder. People delete the large checkpoints, so any part may be missing. */
export interface StoredRun {
  /** The best checkpoint, or the last one where there is no best. */
  checkpoint?: string;
  description?: Description;
  state?: RunState;
  validations: Validation[];
}

const count = z.number().min(0);
const fraction = z.number().min(0).max(1);
const figures = z.looseObject({ ap: fraction.nullable(), ap50: fraction.nullable() });
const interval = z.tuple([fraction, fraction]).optional();
/** JSON has null for a loss that was not finite. */
const losses = z.record(
  z.string(),
  z
    .number()
    .nullable()
    .transform((loss) => loss ?? Number.NaN),
);

const validationSchema = z.looseObject({
  step: count,
  epoch: count,
  seconds: count,
  images: count,
  stage: z.string().optional(),
  losses,
  validationLosses: losses.optional(),
  box: figures,
  interval,
  ...Object.fromEntries(
    fields.flatMap(({ name }) => [
      [name, figures.optional()],
      [`${name}Interval`, interval],
    ]),
  ),
});

const stateSchema = z.looseObject({
  recipe: z.looseObject({}),
  data: z.looseObject({ train: z.looseObject({ images: count }) }),
  step: count,
  seconds: count,
  validations: z.array(validationSchema),
  trace: z.array(z.looseObject({ epoch: count, count, sums: losses })),
});

/** The schemas check what is read here, and pass the rest through. `subject` says where the text is from. */
function parseStored<Stored>(text: string, schema: z.ZodType, subject: string): Stored {
  try {
    return schema.parse(JSON.parse(text)) as Stored;
  } catch (cause) {
    const fault =
      cause instanceof z.ZodError
        ? `${cause.issues[0].path.join('.') || 'its content'} is missing or wrong`
        : 'it is not JSON';
    throw new DetError(
      'bad-file',
      `${subject} is not as det wrote it: ${fault}. Restore the file, or delete it.`,
      {
        cause,
      },
    );
  }
}

/** A checkpoint's description, and the state of the run that it resumes if it has one. It reads no tensor. */
export async function readStoredHeader(
  path: string,
): Promise<{ description: Description; state?: RunState }> {
  const metadata = await readSafetensorsMetadata(path);
  const description = descriptionOf({ path, metadata });
  if (!metadata.run) return { description };
  return { description, state: parseStored(metadata.run, stateSchema, `The training state in ${path}`) };
}

export const holdsRun = (folder: string): boolean => Object.values(runFilesOf(folder)).some(existsSync);

function notARun(path: string): Error {
  const remedy = holdsRun(dirname(path))
    ? `Give the run's folder, ${dirname(path)}.`
    : 'Give a folder that training wrote, with its metrics.jsonl or its checkpoints.';
  return existsSync(path)
    ? new DetError('bad-file', `${path} holds no training run. ${remedy}`)
    : new DetError('missing-file', `${path} does not exist. Give the folder of a training run.`);
}

/** Reads a run of this or an earlier release, also while it trains. It reads no tensor. */
export async function readRun(folder: string): Promise<StoredRun> {
  if (!holdsRun(folder)) throw notARun(folder);
  const { best, last, metrics } = runFilesOf(folder);
  const fullest = [last, best].find(existsSync);
  const header = fullest ? await readStoredHeader(fullest) : undefined;
  const lines = existsSync(metrics) ? await readLines(metrics) : undefined;
  const validations = lines?.map(({ text, line }) =>
    parseStored<Validation>(text, validationSchema, `Line ${line} of ${metrics}`),
  );
  return {
    ...header,
    checkpoint: [best, last].find(existsSync),
    validations: validations ?? header?.state?.validations ?? [],
  };
}

/** How far a run has come. */
export interface RunProgress extends Pick<Validation, 'step' | 'epoch' | 'seconds'> {
  /** The length of its schedule. */
  steps?: number;
  /** Whether gradient descent has ended. Unknown without the last checkpoint. */
  isFinished?: boolean;
}

export function progressOf({ state, validations }: Pick<StoredRun, 'state' | 'validations'>): RunProgress {
  if (!state) {
    const { step = 0, seconds = 0 } = validations.at(-1) ?? {};
    return { step, epoch: validations.findLast(({ stage }) => !stage)?.epoch ?? 0, seconds };
  }
  const { step, seconds, schedule, trace, recipe, stagesFitted } = state;
  const isFinished =
    stagesFitted !== undefined || step === schedule?.steps || hasStalled(validations, recipe.patience);
  return { step, epoch: trace.at(-1)?.epoch ?? 0, seconds, steps: schedule?.steps, isFinished };
}
