import { existsSync } from 'node:fs';
import { readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { readSafetensorsMetadata, type Variable } from '@det/core';
import { writeFileAtomically } from '@det/core/internal';
import type { Detector } from '@det/models';
import { assignWeights, type Checkpoint, readCheckpoint } from '@det/models/internal';
import type { Validation } from '../history/events.ts';
import { lastCheckpointOf } from '../history/last-checkpoint.ts';
import type { LossSums } from '../history/loss-means.ts';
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
}

/** What `writeFileAtomically` leaves behind when it is killed. */
const unfinishedFile = /^\.[\da-f-]+\.partial$/;

/** Gives a model the weights, the threshold and the licence of one of its own checkpoints. */
export async function restore(model: Detector, checkpoint: Checkpoint): Promise<void> {
  await assignWeights(model.network.variables(), checkpoint);
  model.threshold = checkpoint.description.threshold ?? model.threshold;
  model.licence = checkpoint.description.licence ?? model.licence;
}

/** The files of one run. Each is replaced atomically, so a kill at any moment leaves them whole. */
export class RunFolder {
  readonly best: string;
  readonly last: string;
  readonly metrics: string;
  readonly report: string;
  /** For the network's stages. */
  readonly cache: string;

  constructor(readonly path: string) {
    this.best = join(path, 'best.safetensors');
    this.last = lastCheckpointOf(path);
    this.metrics = join(path, 'metrics.jsonl');
    this.report = join(path, 'report.html');
    this.cache = join(path, '.stages');
  }

  /** Takes the folder, which must hold a run to resume and none otherwise. The result gives it up again. */
  async claim(resume: boolean): Promise<() => void> {
    const canResume = existsSync(this.last);
    if (resume && !canResume) throw new Error(`There is no run to resume: ${this.last} does not exist.`);
    const release = lockFolder(this.path);
    try {
      if (!resume && (await this.#holdsWork())) {
        const remedy = canResume
          ? 'Go on with it with `--resume`'
          : 'It has no last.safetensors to resume from, so delete it';
        throw new Error(`${this.path} already holds a run. ${remedy}, or choose another \`--out\`.`);
      }
      const leftovers = (await readdir(this.path)).filter((name) => unfinishedFile.test(name));
      await Promise.all(leftovers.map((name) => rm(join(this.path, name))));
      if (!resume) await rm(this.cache, { recursive: true, force: true });
      return release;
    } catch (error) {
      release();
      throw error;
    }
  }

  /** A run that saved only its starting point has nothing to lose. */
  async #holdsWork(): Promise<boolean> {
    if ([this.best, this.metrics, this.report].some(existsSync)) return true;
    if (!existsSync(this.last)) return false;
    return readSafetensorsMetadata(this.last)
      .then(({ run }) => JSON.parse(run).step !== 0)
      .catch(() => true);
  }

  /** The last checkpoint, which must be of this model. */
  async open(model: Detector): Promise<{ checkpoint: Checkpoint; state: RunState }> {
    const checkpoint = await readCheckpoint(this.last);
    if (!checkpoint.metadata.run) throw new Error(`${this.last} holds no training state to resume from.`);
    const { threshold: _, licence: __, ...description } = checkpoint.description;
    const given = JSON.parse(JSON.stringify(model.description));
    for (const [key, stored] of Object.entries(description)) {
      if (isDeepStrictEqual(stored, given[key])) continue;
      throw new Error(
        `The run in ${this.path} has the ${key} ${JSON.stringify(stored)}, and cannot resume with ${JSON.stringify(given[key])}.`,
      );
    }
    return { checkpoint, state: JSON.parse(checkpoint.metadata.run) };
  }

  async saveLast(model: Detector, variables: ReadonlyMap<string, Variable>, state: RunState): Promise<void> {
    await model.save(this.last, { variables, metadata: { run: JSON.stringify(state) } });
    await this.saveMetrics(state);
  }

  async saveMetrics({ validations }: RunState): Promise<void> {
    if (validations.length === 0) return;
    await writeFileAtomically(
      this.metrics,
      validations.map((line) => Buffer.from(`${JSON.stringify(line)}\n`)),
    );
  }

  async loadBest(model: Detector): Promise<void> {
    await restore(model, await readCheckpoint(this.best));
  }
}
