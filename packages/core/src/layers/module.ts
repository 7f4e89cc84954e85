import { storageOf } from '../graph/sources.ts';
import { Variable } from '../graph/variable.ts';
import { seedOf } from '../random.ts';

function* variablesIn(value: unknown, name: string): Generator<[string, Variable]> {
  if (value instanceof Variable) yield [name, value];
  else if (value instanceof Module || Array.isArray(value)) {
    for (const [key, child] of Object.entries(value))
      yield* variablesIn(child, name ? `${name}.${key}` : key);
  }
}

/** Anything that holds variables, in its public fields, in other modules or in arrays of those. */
export abstract class Module {
  /** Every variable once, by its path of field names. Checkpoints use these names. */
  variables(): Map<string, Variable> {
    const names = new Map<Variable, string>();
    for (const [name, variable] of variablesIn(this, '')) if (!names.has(variable)) names.set(variable, name);
    return new Map([...names].map(([variable, name]) => [name, variable]));
  }

  /** Keeps training from changing these variables by their gradients. */
  freeze(): this {
    for (const variable of this.variables().values()) variable.trainable = false;
    return this;
  }

  /** Makes these variables learn at `share` times the learning rate. */
  learnAt(share: number): this {
    for (const variable of this.variables().values()) variable.rateShare = share;
    return this;
  }

  /** Gives up the memory of these variables, which cannot be used again. */
  releaseVariables(): void {
    for (const variable of this.variables().values()) storageOf(variable)?.release();
  }

  /** Makes the first values depend only on `seed` and each variable's name. Call it before they are used. */
  seed(seed: number): this {
    for (const [name, variable] of this.variables()) variable.seed = seedOf(seed, name);
    return this;
  }
}
