import {
  compile,
  full,
  gradients,
  type HostTensor,
  type ImageSize,
  Ranks,
  type Tensor,
  type Timing,
  Variable,
} from '@det/core';
import { inSharedBatch, keepUpdatesIf } from '@det/core/internal';
import type { Detector } from '@det/models';
import { toImageBatch } from '@det/models/internal';
import type { Batch, BatchInputs } from '../batches/batches.ts';
import { trainDefaults } from '../defaults.ts';
import { defaultMomentum, type Optimiser, type StepScalars } from './optimisers.ts';
import { combineRanks, sumBackwards } from './rank-sums.ts';
import type { WeightAverage } from './weight-average.ts';

type StepBatch = Pick<Batch, 'inputs' | 'canvas'> & Partial<Pick<Batch, 'share'>>;
/** What a program depends on besides its inputs' shapes. */
type Settings = Pick<Batch, 'canvas' | 'share'>;
/** The learning rate, the step's number from 0, and the optimiser's momentum. */
type StepValues = [rate: number, step: number, momentum?: number];

export interface StepResult {
  /** Each term of the loss. */
  losses: Record<string, number>;
  /** False when the loss or a gradient was not finite, and so no weight changes. */
  applied: boolean;
  /** Among several ranks: false where this one's own images gave such a value. */
  isOwnFinite?: boolean;
}

/** Calls take effect in their order, so none has to be awaited before the next. */
export interface TrainingStep {
  /** Both phases as one native call: augmentation, loss, gradients and the optimiser's update. */
  (batch: StepBatch, ...values: StepValues): Promise<StepResult>;
  /** The first phase alone: adds `share` times the batch's gradients to `gradients`. */
  accumulate(batch: StepBatch, share?: number): Promise<StepResult>;
  /** What `accumulate` has summed, by weight. It may be changed between the phases. Each rank has its own. */
  readonly gradients: ReadonlyMap<string, Variable>;
  /** The second phase: sums `gradients` over the ranks, applies them and clears them. False if they were not finite. */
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
  /** The ranks that share each batch. All must start with the same weights, and make the same calls. */
  ranks?: Ranks;
  /** Whether batch norm takes its statistics from the images of all ranks. */
  syncNorm?: boolean;
}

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
  const { applied, isOwnFinite, ...losses } = toNumbers(await outputs);
  return {
    losses,
    applied: applied === 1,
    ...(isOwnFinite !== undefined && { isOwnFinite: isOwnFinite === 1 }),
  };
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
  { clip = trainDefaults.clip, average, ranks = Ranks.alone, syncNorm = false }: TrainingStepOptions = {},
): TrainingStep {
  const options = { ...model.engine, training: true };
  const { rank, size } = ranks;
  // A variable takes no memory until a program uses it.
  const sums = new Map(
    [...optimiser.weights].map(([name, { shape }]) => [name, new Variable(shape, { trainable: false })]),
  );

  function differentiate(batch: BatchInputs, { canvas, share }: Settings) {
    const losses = inSharedBatch({ rank, size, share, syncNorm }, () => lossesOf(model, batch, canvas));
    const loss = total(Object.values(losses));
    // 0, or NaN where the loss is not finite.
    const taint = loss.sub(loss);
    return {
      losses,
      taint,
      found: gradients(size > 1 ? loss.mul(share) : loss, [...optimiser.weights.values()]),
    };
  }

  /** Sums `check` and `found` over the ranks. `check` is a scalar that is finite if all is well. */
  function combine(losses: Record<string, Tensor>, check: Tensor, found: Tensor[], { share }: Settings) {
    if (size === 1) return { outputs: losses, check, found };
    const all = combineRanks({ tensors: [check, ...found], losses }, share, model.engine);
    const outputs: Record<string, Tensor> = { ...all.losses, isOwnFinite: check.less(Infinity) };
    return { outputs, check: all.tensors[0], found: all.tensors.slice(1) };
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
    ({ rate, step, momentum, ...batch }: BatchInputs & StepScalars, settings: Settings) => {
      const own = differentiate(batch, settings);
      const { outputs, check, found } = combine(own.losses, own.taint, own.found, settings);
      const norm = normOf(found);
      descend(found, norm, { rate, step, momentum });
      return { ...outputs, applied: keepIfFinite(norm.add(check)) };
    },
    options,
  );

  const first = compile(({ share, ...batch }: BatchInputs & { share: Tensor }, settings: Settings) => {
    const { losses, taint, found } = differentiate(batch, settings);
    const { outputs, check } = combine(losses, normOf(found).add(taint), [], settings);
    // This guards the batch-norm statistics. The sums do take in what is not finite, which stops their update.
    const applied = keepIfFinite(check);
    [...sums.values()].forEach((sum, index) => {
      sum.update((old) => old.add(found[index].mul(share.add(taint))));
    });
    return { ...outputs, applied };
  }, options);

  const second = compile((scalars: StepScalars) => {
    const own = [...sums.values()];
    const found = size > 1 ? sumBackwards(own, model.engine) : own;
    const norm = normOf(found);
    descend(found, norm, scalars);
    const applied = keepIfFinite(norm);
    for (const sum of own) sum.update(() => full(sum.shape, 0));
    return { applied };
  }, options);

  const settingsOf = ({ canvas, share = 1 / size }: StepBatch): Settings => ({ canvas, share });
  const forWhole = (batch: StepBatch, values: StepValues): Parameters<typeof whole> => [
    { ...batch.inputs, ...scalarsOf(...values) },
    settingsOf(batch),
  ];
  const forFirst = (batch: StepBatch, share: number): Parameters<typeof first> => [
    { ...batch.inputs, share: scalar(share) },
    settingsOf(batch),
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
