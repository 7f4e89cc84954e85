import { full, type Tensor, Variable, where } from '@det/core';
import { orthogonalise } from './orthogonalise.ts';

/** The scalars that change from step to step. */
export type StepScalars = {
  rate: Tensor;
  momentum: Tensor;
  /** The number of this step, from 1. */
  step: Tensor;
};

/** What an update reads besides the gradient. */
export interface UpdateContext extends StepScalars {
  /** The weight decay of this variable. */
  decay: number;
  /** The optimiser's memory of this name for this variable, which starts at zero. */
  state(name: string): Variable;
}

/** Gives a weight's new value, and updates its state. The compiler fuses all of it into one pass. */
export type UpdateRule = (weight: Tensor, gradient: Tensor, context: UpdateContext) => Tensor;

export interface OptimiserDefinition {
  update: UpdateRule;
  /** The names of the state that it keeps for a weight. */
  statesOf(weight: Tensor): readonly string[];
  /** Defaults. The rate is for a batch of `batch` images. */
  learningRate(batch: number): number;
  weightDecay: number;
}

export const defaultMomentum = 0.9;
const squareMomentum = 0.999;
/** LARS's η. The paper's 0.001 goes with rates in the tens, which would throw the biases off. */
const trust = 0.02;

/** Biases and norms' scales have one axis. They take no weight decay, and no rate of their own in LARS. */
const isFilter = ({ shape }: Tensor): boolean => shape.length > 1;

function descend(weight: Tensor, direction: Tensor, { rate, momentum, state }: UpdateContext): Tensor {
  return weight.sub(
    state('velocity')
      .update((velocity) => velocity.mul(momentum).add(direction))
      .mul(rate),
  );
}

const sgd: UpdateRule = (weight, gradient, context) =>
  descend(weight, gradient.add(weight.mul(context.decay)), context);

/** You, Gitman and Ginsburg's layer-wise rates: each filter moves in proportion to its own norm. */
const lars: UpdateRule = (weight, gradient, context) => {
  if (!isFilter(weight)) return sgd(weight, gradient, context);
  const [size, slope] = [weight, gradient].map((values) => values.square().sum().sqrt());
  const ratio = size.mul(trust).div(slope.add(size.mul(context.decay)));
  // A filter that starts at zero would never move.
  const local = where(size.minimum(slope).greater(0), ratio, full([], 1));
  return descend(weight, gradient.add(weight.mul(context.decay)).mul(local), context);
};

const adamw: UpdateRule = (weight, gradient, { rate, momentum, step, decay, state }) => {
  const average = (name: string, value: Tensor, added: Tensor, logKept: Tensor): Tensor =>
    state(name)
      .update((old) => old.add(value.sub(old).mul(added)))
      // The average starts at zero, and this undoes the pull toward it.
      .mul(full([], 1).div(step.mul(logKept).exp().neg().add(1)));
  const mean = average('mean', gradient, momentum.neg().add(1), momentum.log());
  const square = average(
    'square',
    gradient.square(),
    full([], 1 - squareMomentum),
    full([], Math.log(squareMomentum)),
  );
  return weight.sub(mean.div(square.sqrt().add(1e-8)).add(weight.mul(decay)).mul(rate));
};

/** Depthwise filters and the outputs for a few classes have too few columns or rows to gain from Muon. */
const isMatrix = (weight: Tensor): boolean => Math.min(weight.shape[0], weight.size / weight.shape[0]) >= 16;
/** About the size of AdamW's steps (Liu et al., 2025), so that one rate suits both. */
const muonScale = 0.2;

/** Jordan et al.'s Muon: a matrix moves equally far along every direction of its Nesterov momentum. The rest take AdamW. */
const muon: UpdateRule = (weight, gradient, context) => {
  if (!isMatrix(weight)) return adamw(weight, gradient, context);
  const { rate, momentum, decay, state } = context;
  const follow = (old: Tensor): Tensor => gradient.add(old.sub(gradient).mul(momentum));
  const direction = orthogonalise(follow(state('mean').update(follow)));
  return weight.sub(direction.mul(muonScale).add(weight.mul(decay)).mul(rate));
};

export const optimisers = {
  adamw: {
    update: adamw,
    statesOf: () => ['mean', 'square'],
    learningRate: (batch) => 2e-4 * Math.sqrt(batch),
    weightDecay: 0.05,
  },
  muon: {
    update: muon,
    statesOf: (weight) => (isMatrix(weight) ? ['mean'] : ['mean', 'square']),
    learningRate: (batch) => 5e-4 * Math.sqrt(batch),
    weightDecay: 0.05,
  },
  sgd: {
    update: sgd,
    statesOf: () => ['velocity'],
    learningRate: (batch) => 0.00125 * batch,
    weightDecay: 1e-4,
  },
  lars: {
    update: lars,
    statesOf: () => ['velocity'],
    learningRate: (batch) => 0.01 * Math.sqrt(batch),
    weightDecay: 1e-4,
  },
} satisfies Record<string, OptimiserDefinition>;

export type OptimiserName = keyof typeof optimisers;

/** An update rule with its state for some weights. */
export class Optimiser {
  readonly weights: ReadonlyMap<string, Variable>;
  /** By the names that a checkpoint stores it under. */
  readonly state = new Map<string, Variable>();
  readonly #rule: UpdateRule;

  /** It changes those of `variables` that are trainable. */
  constructor(
    name: OptimiserName,
    variables: ReadonlyMap<string, Variable>,
    readonly weightDecay: number = optimisers[name].weightDecay,
  ) {
    this.weights = new Map([...variables].filter(([, { trainable }]) => trainable));
    this.#rule = optimisers[name].update;
    for (const [path, weight] of this.weights) {
      for (const state of optimisers[name].statesOf(weight)) {
        this.state.set(`optimiser.${path}.${state}`, new Variable(weight.shape, { trainable: false }));
      }
    }
  }

  /** Inside a compiled function: takes one step, and gives the new values. `gradients` are in the order of `weights`. */
  apply(gradients: readonly Tensor[], scalars: StepScalars): Map<Variable, Tensor> {
    return new Map(
      [...this.weights].map(([name, weight], index) => {
        const decay = isFilter(weight) ? this.weightDecay : 0;
        const rate = weight.rateShare === 1 ? scalars.rate : scalars.rate.mul(weight.rateShare);
        const state = (key: string): Variable => this.state.get(`optimiser.${name}.${key}`) as Variable;
        return [
          weight,
          weight.update((old) => this.#rule(old, gradients[index], { ...scalars, rate, decay, state })),
        ];
      }),
    );
  }
}
