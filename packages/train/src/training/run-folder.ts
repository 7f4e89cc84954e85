import { existsSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { type Variable, writeFileAtomically } from '@det/core';
import { assignWeights, type Checkpoint, type Detector, readCheckpoint } from '@det/models';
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

  /** Makes the folder for a new run, and refuses one that already holds a run. */
  async create(): Promise<void> {
    if ([this.best, this.last, this.metrics].some(existsSync)) {
      throw new Error(
        `${this.path} already holds a run. Go on with it with \`--resume\`, or choose another \`--out\`.`,
      );
    }
    await mkdir(this.path, { recursive: true });
  }

  /** The last checkpoint, which must be of this model. */
  async open(model: Detector): Promise<{ checkpoint: Checkpoint; state: RunState }> {
    if (!existsSync(this.last)) throw new Error(`There is no run to resume: ${this.last} does not exist.`);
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
