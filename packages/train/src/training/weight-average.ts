import { compile, type Tensor, Variable } from '@det/core';
import type { Detector } from '@det/models';

/** An exponential moving average of a model's variables, batch-norm statistics included. */
export class WeightAverage {
  /** By the names that a checkpoint stores it under. */
  readonly state = new Map<string, Variable>();
  readonly #averages = new Map<Variable, Variable>();
  readonly #exchange: (inputs: Record<string, never>, settings: { swap: boolean }) => Promise<unknown>;

  /** It starts at the model's present values. */
  constructor(
    model: Detector,
    readonly decay: number,
  ) {
    for (const [name, variable] of model.network.variables()) {
      const average = new Variable(variable.shape, { trainable: false });
      this.state.set(`average.${name}`, average);
      this.#averages.set(variable, average);
    }
    this.#exchange = compile((_, { swap }: { swap: boolean }) => {
      for (const [variable, average] of this.#averages) {
        average.update(() => variable);
        if (swap) variable.update(() => average);
      }
      return {};
    }, model.engine);
    // Runs take effect in the order of their calls, and a failure of the engine fails the next one too.
    this.#exchange({}, { swap: false }).catch(() => {});
  }

  /**
   * Inside a compiled function: takes in the weights' new values, and the other variables as the step found them.
   * Up to step t the decay is at most (1 + t) / (10 + t), so that a short run forgets its start.
   */
  follow(updated: ReadonlyMap<Variable, Tensor>, step: Tensor): void {
    const share = step.add(1).div(step.add(10)).minimum(this.decay).neg().add(1);
    for (const [variable, average] of this.#averages) {
      average.update((old) => old.add((updated.get(variable) ?? variable).sub(old).mul(share)));
    }
  }

  /** Gives the model the averages for as long as `work` takes. Take no step meanwhile. */
  async lend<Result>(work: () => Promise<Result>): Promise<Result> {
    await this.#exchange({}, { swap: true });
    try {
      return await work();
    } finally {
      await this.#exchange({}, { swap: true });
    }
  }
}
