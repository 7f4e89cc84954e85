import type { Ranks, Variable } from '@det/core';
import type { Detector } from '@det/models';
import { type Batch, Batches } from '../batches/batches.ts';
import type { Sample } from '../data/dataset.ts';
import { addLosses, meanLosses, noLosses, totalLoss } from '../history/loss-means.ts';
import { Optimiser } from './optimisers.ts';
import type { StepOptions } from './options.ts';
import { createTrainingStep, type StepResult, type TrainingStep } from './step.ts';
import { WeightAverage } from './weight-average.ts';

export interface StepOutcome extends StepResult {
  /** Where the step was not applied: the images of this rank's batches that were at fault. */
  suspects: Sample[];
}

/** With those that mosaic and mixup added. */
const samplesIn = ({ images }: Batch): Sample[] => [
  ...new Set(images.flatMap(({ pieces }) => pieces.map(({ sample }) => sample))),
];

/** A model with all that its steps need: batches, an optimiser and a weight average. */
export class Learner {
  readonly batches: Batches;
  readonly takeStep: TrainingStep;
  readonly average: WeightAverage | undefined;
  /** What a resumed run needs besides the model's own variables. */
  readonly state: ReadonlyMap<string, Variable>;
  /** It is fractional where accumulation does not divide an epoch's batches. */
  readonly stepsPerEpoch: number;
  readonly batchesPerStep: number;

  constructor(
    readonly model: Detector,
    samples: readonly Sample[],
    readonly options: StepOptions & { ema?: number; ranks: Ranks; globalBatch?: number },
  ) {
    const { optimiser: name, weightDecay, clip, ema, accumulate, ranks, syncNorm } = options;
    const optimiser = new Optimiser(name, model.network.variables(), weightDecay);
    this.batches = new Batches(model, samples, options);
    this.average = ema ? new WeightAverage(model, ema) : undefined;
    this.takeStep = createTrainingStep(model, optimiser, { clip, average: this.average, ranks, syncNorm });
    this.state = new Map([...optimiser.state, ...(this.average?.state ?? [])]);
    this.batchesPerStep = accumulate * this.batches.rounds;
    this.stepsPerEpoch = this.batches.stepsPerEpoch / this.batchesPerStep;
  }

  /** The batches of each step from `first` on. */
  async *from(first: number): AsyncGenerator<Batch[], never> {
    const batches = this.batches.from(first * this.batchesPerStep);
    for (;;) {
      const group: Batch[] = [];
      while (group.length < this.batchesPerStep) group.push((await batches.next()).value);
      yield group;
    }
  }

  /** Hands all of a step to the engine at once. `step` counts from 0. */
  async learn(group: readonly Batch[], rate: number, step: number, momentum?: number): Promise<StepOutcome> {
    const { takeStep } = this;
    if (group.length === 1) {
      const result = await takeStep(group[0], rate, step, momentum);
      // A sum of gradients does not show which rank spoilt it, but a loss does.
      const isCleared = result.applied || (result.isOwnFinite && !Number.isFinite(totalLoss(result.losses)));
      return { ...result, suspects: isCleared ? [] : samplesIn(group[0]) };
    }
    const [parts, applied] = await Promise.all([
      Promise.all(
        group.map((batch) => takeStep.accumulate(batch, batch.roundShare / this.options.accumulate)),
      ),
      takeStep.update(rate, step, momentum),
    ]);
    const losses = meanLosses(parts.map((part) => part.losses).reduce(addLosses, noLosses));
    const suspects = group.flatMap((batch, index) =>
      (parts[index].isOwnFinite ?? parts[index].applied) ? [] : samplesIn(batch),
    );
    return { losses, applied, suspects };
  }
}
