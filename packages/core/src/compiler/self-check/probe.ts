import type { HalfType } from '@det/native';
import { gradients } from '../../graph/autograd.ts';
import { type Shape, sizeOf } from '../../graph/shape.ts';
import { tensor } from '../../graph/sources.ts';
import type { Tensor } from '../../graph/tensor.ts';
import { Random } from '../../random.ts';

/** A small graph on which the GPU must give the CPU's results. */
export interface Probe {
  readonly training?: boolean;
  /** The 16-bit type, where it is not bfloat16. */
  readonly half?: HalfType;
  /** Completes "The GPU and the CPU disagree on". */
  readonly name: string;
  /** The tensors to compare: floats within the precision's tolerance, and integers exactly. */
  build(draw: Draw): Tensor[];
}

/** Seeded inputs. A probe gets the same ones on every device. */
export class Draw {
  readonly #random = new Random(1);

  /** Uniform from `low` to `high`. */
  floats(shape: Shape, low = -0.5, high = 0.5): Tensor {
    return tensor(this.#fill(new Float32Array(sizeOf(shape)), low, high), shape);
  }

  /** i32 from `low` up to, but without, `high`. */
  integers(shape: Shape, low: number, high: number): Tensor {
    return tensor(Int32Array.from(this.#fill(new Float64Array(sizeOf(shape)), low, high), Math.floor), shape);
  }

  bytes(count: number): Tensor {
    return tensor(this.#fill(new Uint8Array(count), 0, 256));
  }

  /** [batch, count, 4] within a square of `side`. Each holds the square's centre, so all overlap. */
  boxes(batch: number, count: number, side: number): Tensor {
    const corners = this.#fill(new Float32Array(batch * count * 4), 0, side / 2);
    return tensor(
      corners.map((value, at) => (at % 4 < 2 ? value : value + side / 2)),
      [batch, count, 4],
    );
  }

  /** `y`, and the gradients of a randomly weighted sum of it with respect to `inputs`. */
  withGradients(y: Tensor, inputs: readonly Tensor[]): Tensor[] {
    return [y, ...gradients(y.mul(this.floats(y.shape)).sum(), inputs)];
  }

  #fill<Values extends Float32Array | Float64Array | Uint8Array>(
    values: Values,
    low: number,
    high: number,
  ): Values {
    for (let at = 0; at < values.length; at++) values[at] = low + (high - low) * this.#random.next();
    return values;
  }
}
