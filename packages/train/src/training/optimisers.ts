import { full, type Tensor, Variable } from '@det/core';

/** What an update reads besides the gradient. */
export interface UpdateContext {
  /** Scalars: the learning rate, and the number of this step, from 1. */
  rate: Tensor;
  step: Tensor;
  /** The weight decay of this variable. */
  decay: number;
  /** The optimiser's memory of this name for this variable, which starts at zero. */
  state(name: string): Variable;
}

/** Gives a weight's new value, and updates its state. The compiler fuses all of it into one pass. */
export type UpdateRule = (weight: Tensor, gradient: Tensor, context: UpdateContext) => Tensor;

export interface OptimiserDefinition {
  update: UpdateRule;
  /** The names of the state that it keeps for each weight. */
  states: readonly string[];
  /** Defaults. The rate is for a batch of `batch` images. */
  learningRate(batch: number): number;
  weightDecay: number;
}

const momentum = 0.9;
const squareMomentum = 0.999;

const sgd: UpdateRule = (weight, gradient, { rate, decay, state }) =>
  weight.sub(
    state('velocity')
      .update((velocity) => velocity.mul(momentum).add(gradient.add(weight.mul(decay))))
      .mul(rate),
  );

const adamw: UpdateRule = (weight, gradient, { rate, step, decay, state }) => {
  const average = (name: string, value: Tensor, kept: number): Tensor =>
    state(name)
      .update((old) => old.mul(kept).add(value.mul(1 - kept)))
      // The average starts at zero, and this undoes the pull toward it.
      .mul(full([], 1).div(step.mul(Math.log(kept)).exp().neg().add(1)));
  const direction = average('mean', gradient, momentum).div(
    average('square', gradient.square(), squareMomentum).sqrt().add(1e-8),
  );
  return weight.sub(direction.add(weight.mul(decay)).mul(rate));
};

export const optimisers = {
  adamw: {
    update: adamw,
    states: ['mean', 'square'],
    learningRate: (batch) => 2e-4 * Math.sqrt(batch),
    weightDecay: 0.05,
  },
  sgd: { update: sgd, states: ['velocity'], learningRate: (batch) => 0.00125 * batch, weightDecay: 1e-4 },
} satisfies Record<string, OptimiserDefinition>;

export type OptimiserName = keyof typeof optimisers;

/** An update rule with its state for some weights. */
export class Optimiser {
  /** By the names that a checkpoint stores it under. */
  readonly state = new Map<string, Variable>();
  readonly #rule: UpdateRule;

  /** Biases and norms' scales, which have one axis, take no weight decay. */
  constructor(
    name: OptimiserName,
    readonly weights: ReadonlyMap<string, Variable>,
    readonly weightDecay: number = optimisers[name].weightDecay,
  ) {
    this.#rule = optimisers[name].update;
    for (const [weight, { shape }] of weights) {
      for (const state of optimisers[name].states) {
        this.state.set(`optimiser.${weight}.${state}`, new Variable(shape, { trainable: false }));
      }
    }
  }

  /** Inside a compiled function: takes one step. `gradients` are in the order of `weights`. */
  apply(gradients: readonly Tensor[], rate: Tensor, step: Tensor): void {
    [...this.weights].forEach(([name, weight], index) => {
      const decay = weight.shape.length > 1 ? this.weightDecay : 0;
      const state = (key: string): Variable => this.state.get(`optimiser.${name}.${key}`) as Variable;
      weight.update((old) => this.#rule(old, gradients[index], { rate, step, decay, state }));
    });
  }
}
