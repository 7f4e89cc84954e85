import { Random } from '../random.ts';
import { checkShape, type Shape, sizeOf } from './shape.ts';
import { checkLength, storedIn } from './sources.ts';
import { Storage } from './storage.ts';
import { expectTensor, Tensor } from './tensor.ts';
import { pendingUpdates } from './trace.ts';

export interface VariableOptions {
  /** The mean of the first values, which are uniform. A list has each value's mean. */
  mean?: number | readonly number[];
  /** The standard deviation of the first values. */
  deviation?: number;
  /** Whether an optimiser updates it. */
  trainable?: boolean;
}

/** An f32 tensor whose values persist and change: a weight, a running statistic or optimiser state. */
export class Variable extends Tensor {
  /** Whether training changes it by its gradient. */
  trainable: boolean;
  /** Its share of the learning rate. */
  rateShare = 1;
  /** Decides the first values, which are drawn when they are first needed. */
  seed: number = this.id;
  readonly #storage: Storage;

  constructor(shape: Shape, { mean = 0, deviation = 0, trainable = true }: VariableOptions = {}) {
    if (typeof mean !== 'number') checkLength('Variable', mean, shape);
    const storage = new Storage(4 * sizeOf(checkShape('Variable', shape)), () =>
      mean === 0 && deviation === 0 ? undefined : this.#draw(mean, deviation),
    );
    super(storedIn(storage), [], shape);
    this.#storage = storage;
    this.trainable = trainable;
  }

  #draw(mean: number | readonly number[], deviation: number): Float32Array {
    const random = new Random(this.seed);
    const width = Math.sqrt(12) * deviation;
    const values = new Float32Array(this.size);
    for (let index = 0; index < values.length; index++)
      values[index] = (typeof mean === 'number' ? mean : mean[index]) + (random.next() - 0.5) * width;
    return values;
  }

  /** The values after the runs that are already queued. */
  override async data(): Promise<Float32Array> {
    const values = new Float32Array(this.size);
    await this.#storage.read(values);
    return values;
  }

  /** Replaces the values. Leave `values` unchanged until the promise resolves. */
  async set(values: Float32Array): Promise<void> {
    if (!(values instanceof Float32Array)) throw new Error('Variable.set: the values must be a Float32Array');
    checkLength('Variable.set', values, this.shape);
    await this.#storage.write(values);
  }

  /**
   * Inside a compiled function: gives the variable a new value at the end of each run. Until then, reading the
   * variable gives the old one. `change` receives the latest value assigned, or else the variable.
   */
  update(change: (latest: Tensor) => Tensor): Tensor {
    const updates = pendingUpdates('Variable.update');
    const value = change(updates.get(this) ?? this);
    expectTensor('Variable.update', 'the new value', value, 'f32', this.shape);
    updates.set(this, value);
    return value;
  }
}
