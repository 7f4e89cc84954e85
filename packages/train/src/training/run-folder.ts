import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { type Variable, writeFileAtomically } from '@det/core';
import { assignWeights, type Checkpoint, type Detector, readCheckpoint } from '@det/models';
import { lockFolder } from './folder-lock.ts';
import type { Recipe, Validation } from './options.ts';
import type { Schedule } from './schedule.ts';

/** All that a run needs to go on, besides the weights and the optimiser's state. */
export interface RunState {
  recipe: Recipe;
  /** How many training images there were. Another number would change every batch. */
  images: number;
  /** Absent while a timed run is still measuring its speed. */
  schedule?: Schedule;
  step: number;
  /** The time spent, as of the last save. */
  seconds: number;
  validations: Validation[];
  /** Each term's sum since the last validation, and the number of steps in it. */
  losses: { sums: Record<string, number>; steps: number };
}

/** The files of one run. Each is replaced atomically, so a kill at any moment leaves them whole. */
export class RunFolder {
  readonly best: string;
  readonly last: string;
  readonly metrics: string;

  constructor(readonly path: string) {
    this.best = join(path, 'best.safetensors');
    this.last = join(path, 'last.safetensors');
    this.metrics = join(path, 'metrics.jsonl');
  }

  /** Takes the folder, which must hold a run to resume and none otherwise. The result gives it up again. */
  claim(resume: boolean): () => void {
    const canResume = existsSync(this.last);
    if (resume && !canResume) throw new Error(`There is no run to resume: ${this.last} does not exist.`);
    if (!resume && [this.best, this.last, this.metrics].some(existsSync)) {
      const remedy = canResume
        ? 'Go on with it with `--resume`'
        : 'It has no last.safetensors to resume from, so delete it';
      throw new Error(`${this.path} already holds a run. ${remedy}, or choose another \`--out\`.`);
    }
    return lockFolder(this.path);
  }

  /** The last checkpoint, which must be of this model. */
  async open(model: Detector): Promise<{ checkpoint: Checkpoint; state: RunState }> {
    const checkpoint = await readCheckpoint(this.last);
    if (!checkpoint.metadata.run) throw new Error(`${this.last} holds no training state to resume from.`);
    const given = JSON.parse(JSON.stringify(model.description));
    for (const [key, stored] of Object.entries(checkpoint.description)) {
      if (isDeepStrictEqual(stored, given[key])) continue;
      throw new Error(
        `The run in ${this.path} has the ${key} ${JSON.stringify(stored)}, and cannot resume with ${JSON.stringify(given[key])}.`,
      );
    }
    return { checkpoint, state: JSON.parse(checkpoint.metadata.run) };
  }

  async saveLast(
    model: Detector,
    optimiserState: ReadonlyMap<string, Variable>,
    state: RunState,
  ): Promise<void> {
    await model.save(this.last, { variables: optimiserState, metadata: { run: JSON.stringify(state) } });
    await this.saveMetrics(state);
  }

  async saveMetrics({ validations }: RunState): Promise<void> {
    await writeFileAtomically(
      this.metrics,
      validations.map((line) => Buffer.from(`${JSON.stringify(line)}\n`)),
    );
  }

  async loadBest(model: Detector): Promise<void> {
    await assignWeights(model.network.variables(), await readCheckpoint(this.best));
  }
}
