import {
  compile,
  full,
  gradients,
  type HostTensor,
  type ImageSize,
  keepUpdatesIf,
  type Tensor,
  type Timing,
  Variable,
} from '@det/core';
import { type Detector, toImageBatch } from '@det/models';
import type { Batch, BatchInputs } from '../batches/batches.ts';
import { defaultMomentum, type Optimiser, type StepScalars } from './optimisers.ts';
import type { WeightAverage } from './weight-average.ts';

type StepBatch = Pick<Batch, 'inputs' | 'canvas'>;
/** The learning rate, the step's number from 0, and the optimiser's momentum. */
type StepValues = [rate: number, step: number, momentum?: number];

export interface StepResult {
  /** Each term of the loss. */
  losses: Record<string, number>;
  /** False when the loss or a gradient was not finite, and so no weight changes. */
  applied: boolean;
}

/** Calls take effect in their order, so none has to be awaited before the next. */
export interface TrainingStep {
  /** Both phases as one native call: augmentation, loss, gradients and the optimiser's update. */
  (batch: StepBatch, ...values: StepValues): Promise<StepResult>;
  /** The first phase alone: adds `share` times the batch's gradients to `gradients`. */
  accumulate(batch: StepBatch, share?: number): Promise<StepResult>;
  /** What `accumulate` has summed, by weight. It may be changed between the phases, as an all-reduce does. */
  readonly gradients: ReadonlyMap<string, Variable>;
  /** The second phase: applies `gradients`, and clears them. False if they were not finite, and so were dropped. */
  update(...values: StepValues): Promise<boolean>;
  /** Takes a whole step, and times each kernel call. */
  profile(batch: StepBatch, ...values: StepValues): Promise<Timing[]>;
  /** The bytes that a whole step on this batch, or its first phase, needs for intermediate values. It runs nothing. */
  plan(batch: StepBatch, phase: 'whole' | 'gradients'): number;
}

export interface TrainingStepOptions {
  /** Gradients are scaled down to this norm, so that one odd batch cannot undo the run. 0 leaves them. */
  clip?: number;
  /** Follows each update. */
  average?: WeightAverage;
}

export const defaultClip = 35;

const total = (terms: readonly Tensor[]): Tensor => terms.reduce((sum, term) => sum.add(term));
const normOf = (values: readonly Tensor[]): Tensor => total(values.map((each) => each.square().sum())).sqrt();
const scalar = (value: number): HostTensor => ({ shape: [], data: Float32Array.of(value) });
const scalarsOf = (...[rate, step, momentum = defaultMomentum]: StepValues) => ({
  rate: scalar(rate),
  step: scalar(step + 1),
  momentum: scalar(momentum),
});

/** Inside a compiled function: each term of the model's loss on a batch. */
export const lossesOf = (model: Detector, batch: BatchInputs, canvas: ImageSize): Record<string, Tensor> =>
  model.network.loss(toImageBatch(batch, canvas, model.preprocessing), batch);

export const toNumbers = (scalars: Record<string, HostTensor>): Record<string, number> =>
  Object.fromEntries(Object.entries(scalars).map(([name, { data }]) => [name, data[0]]));

async function toResult(outputs: Promise<Record<string, HostTensor>>): Promise<StepResult> {
  const { applied, ...losses } = toNumbers(await outputs);
  return { losses, applied: applied === 1 };
}

/**
 * A compiled training step, for a loop of your own.
 *
 * @example
 * const takeStep = createTrainingStep(model, new Optimiser('adamw', model.network.variables()));
 * const { losses } = await takeStep(await batches.at(step), 4e-4, step);
 */
export function createTrainingStep(
  model: Detector,
  optimiser: Optimiser,
  { clip = defaultClip, average }: TrainingStepOptions = {},
): TrainingStep {
  const options = { ...model.engine, training: true };
  // A variable takes no memory until a program uses it.
  const sums = new Map(
    [...optimiser.weights].map(([name, { shape }]) => [name, new Variable(shape, { trainable: false })]),
  );

  function differentiate(batch: BatchInputs, canvas: ImageSize) {
    const losses = lossesOf(model, batch, canvas);
    const loss = total(Object.values(losses));
    // 0, or NaN where the loss is not finite.
    const taint = loss.sub(loss);
    return { losses, taint, found: gradients(loss, [...optimiser.weights.values()]) };
  }

  function descend(found: readonly Tensor[], norm: Tensor, scalars: StepScalars): void {
    const factor = full([], clip).div(norm).minimum(1);
    const updated = optimiser.apply(
      clip > 0 ? found.map((gradient) => gradient.mul(factor)) : found,
      scalars,
    );
    average?.follow(updated, scalars.step);
  }

  function keepIfFinite(value: Tensor): Tensor {
    const applied = value.less(Infinity);
    keepUpdatesIf(applied);
    return applied;
  }

  const whole = compile(
    ({ rate, step, momentum, ...batch }: BatchInputs & StepScalars, canvas: ImageSize) => {
      const { losses, taint, found } = differentiate(batch, canvas);
      const norm = normOf(found);
      descend(found, norm, { rate, step, momentum });
      return { ...losses, applied: keepIfFinite(norm.add(taint)) };
    },
    options,
  );

  const first = compile(({ share, ...batch }: BatchInputs & { share: Tensor }, canvas: ImageSize) => {
    const { losses, taint, found } = differentiate(batch, canvas);
    // This guards the batch-norm statistics. The sums do take in what is not finite, which stops their update.
    const applied = keepIfFinite(normOf(found).add(taint));
    [...sums.values()].forEach((sum, index) => {
      sum.update((old) => old.add(found[index].mul(share.add(taint))));
    });
    return { ...losses, applied };
  }, options);

  const second = compile((scalars: StepScalars) => {
    const found = [...sums.values()];
    const norm = normOf(found);
    descend(found, norm, scalars);
    const applied = keepIfFinite(norm);
    for (const sum of found) sum.update(() => full(sum.shape, 0));
    return { applied };
  }, options);

  const forWhole = ({ inputs, canvas }: StepBatch, values: StepValues): Parameters<typeof whole> => [
    { ...inputs, ...scalarsOf(...values) },
    canvas,
  ];
  const forFirst = ({ inputs, canvas }: StepBatch, share: number): Parameters<typeof first> => [
    { ...inputs, share: scalar(share) },
    canvas,
  ];
  return Object.assign(
    (batch: StepBatch, ...values: StepValues) => toResult(whole(...forWhole(batch, values))),
    {
      gradients: sums,
      accumulate: (batch: StepBatch, share = 1) => toResult(first(...forFirst(batch, share))),
      update: async (...values: StepValues) => (await toResult(second(scalarsOf(...values)))).applied,
      profile: (batch: StepBatch, ...values: StepValues) => whole.profile(...forWhole(batch, values)),
      plan: (batch: StepBatch, phase: 'whole' | 'gradients') =>
        (phase === 'whole' ? whole.program(...forWhole(batch, [0, 0])) : first.program(...forFirst(batch, 1)))
          .arenaBytes,
    },
  );
}
