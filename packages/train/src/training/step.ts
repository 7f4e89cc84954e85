import { compile, full, gradients, type ImageSize, keepUpdatesIf, type Tensor, type Timing } from '@det/core';
import { type Detector, toImageBatch } from '@det/models';
import type { Batch, BatchInputs } from '../batches/batches.ts';
import type { Optimiser } from './optimisers.ts';

export interface StepResult {
  /** Each term of the loss. */
  losses: Record<string, number>;
  /** False when the loss or a gradient was not finite, and so nothing changed. */
  applied: boolean;
}

export interface TrainingStep {
  /** `step` counts from 0. */
  (batch: Pick<Batch, 'inputs' | 'canvas'>, rate: number, step: number): Promise<StepResult>;
  /** Takes the same step, and times each kernel call. */
  profile(batch: Pick<Batch, 'inputs' | 'canvas'>, rate: number, step: number): Promise<Timing[]>;
}

/** Gradients are scaled down to this norm, so that one odd batch cannot undo the run. */
const maxGradientNorm = 35;

const total = (terms: readonly Tensor[]): Tensor => terms.reduce((sum, term) => sum.add(term));
const scalar = (value: number) => ({ shape: [], data: Float32Array.of(value) });

/** A whole training step as one native call: augmentation, loss, gradients and the optimiser's update. */
export function createTrainingStep(model: Detector, optimiser: Optimiser): TrainingStep {
  const run = compile(
    ({ rate, step, ...batch }: BatchInputs & { rate: Tensor; step: Tensor }, canvas: ImageSize) => {
      const losses = model.network.loss(toImageBatch(batch, canvas, model.preprocessing), batch);
      const loss = total(Object.values(losses));
      const found = gradients(loss, [...optimiser.weights.values()]);
      const norm = total(found.map((gradient) => gradient.square().sum())).sqrt();
      const clip = full([], maxGradientNorm).div(norm).minimum(1);
      optimiser.apply(
        found.map((gradient) => gradient.mul(clip)),
        rate,
        step,
      );
      const applied = norm.add(loss.abs()).less(Infinity);
      keepUpdatesIf(applied);
      return { ...losses, applied };
    },
    { ...model.engine, training: true },
  );
  const argumentsOf = (
    ...[{ inputs, canvas }, rate, step]: Parameters<TrainingStep>
  ): Parameters<typeof run> => [{ ...inputs, rate: scalar(rate), step: scalar(step + 1) }, canvas];

  async function takeStep(...parameters: Parameters<TrainingStep>): Promise<StepResult> {
    const results = Object.entries(await run(...argumentsOf(...parameters)));
    const { applied, ...losses } = Object.fromEntries(results.map(([name, { data }]) => [name, data[0]]));
    return { losses, applied: applied === 1 };
  }
  return Object.assign(takeStep, {
    profile: (...parameters: Parameters<TrainingStep>) => run.profile(...argumentsOf(...parameters)),
  });
}
