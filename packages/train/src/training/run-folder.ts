import { existsSync } from 'node:fs';
import { readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { DetError, type Ranks, readSafetensorsMetadata, type Variable } from '@det/core';
import { makeFolder, writeFileAtomically } from '@det/core/internal';
import { mention } from '@det/core/wording';
import type { Detector } from '@det/models';
import { assignWeights, type Checkpoint, readCheckpoint } from '@det/models/internal';
import type { LabelledObject } from '../data/dataset.ts';
import type { Validation } from '../history/events.ts';
import type { LossSums } from '../history/loss-means.ts';
import { runFilesOf } from '../history/run-files.ts';
import type { Fingerprint } from './fingerprint.ts';
import { lockFolder } from './folder-lock.ts';
import type { LossTrace } from './loss-trace.ts';
import type { Recipe } from './options.ts';
import type { Schedule } from './schedule.ts';

/**
 * All that a run needs to go on, besides the weights, the optimiser's state and the average. The batches and every
 * random choice follow from the seed and the step.
 */
export interface RunState {
  recipe: Recipe;
  data: Record<'train' | 'val', Fingerprint>;
  /** Where `val` was held out of the training images: its places among the samples as they were read. */
  heldOut?: number[];
  /** The places in each split of the images that are left out as unreadable. `data` covers them too. */
  skipped?: Record<'train' | 'val', number[]>;
  /** How many ranks the run began with, if several. Its global batch stays `recipe.batch` for each of those. */
  ranks?: number;
  /** Absent while a timed run is still measuring its speed. */
  schedule?: Schedule;
  /** The `seconds` at which a timed run's gradient descent should end. Without it, the schedule is fixed. */
  deadline?: number;
  /** Whether the model had learnt some of its classes before, so that the run begins by scoring it. */
  scoresStart?: boolean;
  /** Whether it then had yet to learn others. */
  lacksClasses?: true;
  /** The most images that a validation scores. */
  validationImages?: number;
  step: number;
  /** Absent until gradient descent has ended, and for a network without stages. */
  stagesFitted?: number;
  /** The time spent, as of the last save. */
  seconds: number;
  validations: Validation[];
  /** Since the last validation. */
  losses: LossSums;
  trace: LossTrace;
  reportPhotos?: boolean;
}

/** What `writeFileAtomically` leaves behind when it is killed. */
const unfinishedFile = /^\.[\da-f-]+\.partial$/;

/** Gives a model the weights, the threshold and the licence of one of its own checkpoints. */
export async function restore(model: Detector, checkpoint: Checkpoint): Promise<void> {
  await assignWeights(model.network.variables(), checkpoint);
  model.threshold = checkpoint.description.threshold ?? model.threshold;
  model.licence = checkpoint.description.licence ?? model.licence;
}

/**
 * The files of one run. Each is replaced atomically, so a kill at any moment leaves them whole. Among several ranks, all
 * make the same calls, rank 0 alone writes, and its failure is thrown on all.
 */
export class RunFolder {
  readonly best: string;
  readonly last: string;
  readonly metrics: string;
  readonly report: string;
  readonly keptLabels: string;
  readonly #cache: string;
  readonly #write: Ranks['first'];
  #unlock = (): void => {};

  constructor(
    readonly path: string,
    ranks: Ranks,
  ) {
    this.#write = (work) => ranks.first(work);
    const { best, last, metrics } = runFilesOf(path);
    this.best = best;
    this.last = last;
    this.metrics = metrics;
    this.report = join(path, 'report.html');
    this.keptLabels = join(path, 'kept-labels.json');
    this.#cache = join(path, '.stages');
  }

  /** Takes the folder, which must hold a run to resume and none otherwise. Call `release` even if this throws. */
  claim(resume: boolean): Promise<void> {
    return this.#write(async () => {
      const canResume = existsSync(this.last);
      if (resume && !canResume)
        throw new DetError('missing-file', `There is no run to resume: ${this.last} does not exist.`, {
          option: 'resume',
        });
      this.#unlock = lockFolder(this.path);
      if (!resume && (await this.#holdsWork())) {
        const remedy = canResume
          ? `Go on with it with ${mention('resume')}`
          : 'It has no last.safetensors to resume from, so delete it';
        const message = `${this.path} already holds a run. ${remedy}, or choose another ${mention('out')}.`;
        throw new DetError('cannot-write', message, { option: 'out' });
      }
      const leftovers = (await readdir(this.path)).filter((name) => unfinishedFile.test(name));
      await Promise.all(leftovers.map((name) => rm(join(this.path, name))));
      if (!resume) await rm(this.#cache, { recursive: true, force: true });
    });
  }

  release(): void {
    this.#unlock();
  }

  /** A run that saved only its starting point has nothing to lose. */
  async #holdsWork(): Promise<boolean> {
    if ([this.best, this.metrics].some(existsSync)) return true;
    if (!existsSync(this.last)) return existsSync(this.report);
    return readSafetensorsMetadata(this.last)
      .then(({ run }) => JSON.parse(run).step !== 0)
      .catch(() => true);
  }

  /** The last checkpoint, which must be of this model. */
  async open(model: Detector): Promise<{ checkpoint: Checkpoint; state: RunState }> {
    const checkpoint = await readCheckpoint(this.last);
    if (!checkpoint.metadata.run)
      throw new DetError('bad-file', `${this.last} holds no training state to resume from.`);
    const { threshold: _, licence: __, ...description } = checkpoint.description;
    const given = JSON.parse(JSON.stringify(model.description));
    for (const [key, stored] of Object.entries(description)) {
      if (isDeepStrictEqual(stored, given[key])) continue;
      throw new DetError(
        'bad-option',
        `The run in ${this.path} has the ${key} ${JSON.stringify(stored)}, and cannot resume with ${JSON.stringify(given[key])}. Resume with the model as ${this.last} holds it.`,
        { option: 'resume' },
      );
    }
    return { checkpoint, state: JSON.parse(checkpoint.metadata.run) };
  }

  async saveLast(model: Detector, variables: ReadonlyMap<string, Variable>, state: RunState): Promise<void> {
    await this.#write(() => model.save(this.last, { variables, metadata: { run: JSON.stringify(state) } }));
    await this.saveMetrics(state);
  }

  async saveMetrics({ validations }: RunState): Promise<void> {
    const lines = validations.map((line) => Buffer.from(`${JSON.stringify(line)}\n`));
    if (lines.length > 0) await this.#write(() => writeFileAtomically(this.metrics, lines));
  }

  saveKeptLabels(lists: readonly LabelledObject[][]): Promise<void> {
    return this.#write(() => writeFileAtomically(this.keptLabels, [Buffer.from(JSON.stringify(lists))]));
  }

  saveBest(model: Detector): Promise<void> {
    return this.#write(() => model.save(this.best));
  }

  /** Runs `work` with a folder for the network's stages, which a resumed run finds again. */
  withCache(work: (cache: string) => unknown): Promise<void> {
    return this.#write(async () => {
      makeFolder(this.#cache);
      await work(this.#cache);
    });
  }

  clearCache(): Promise<void> {
    return this.#write(() => rm(this.#cache, { recursive: true, force: true }));
  }
}
