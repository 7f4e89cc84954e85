import type { HalfType } from '@det/native';
import { nodesOf } from '../graph/order.ts';
import { tensor } from '../graph/sources.ts';
import type { Tensor } from '../graph/tensor.ts';
import { isGradientConvolution } from '../ops/convolution.ts';
import type { Target } from './target.ts';

/** What a program's arithmetic depends on, besides its target. */
export interface Usage {
  training?: boolean;
  /** Overrides the choice of a GPU's 16-bit type. */
  half?: HalfType;
}

export interface Numerics {
  /** Whether the order of a sum may depend on the batch size. */
  readonly training: boolean;
  /** On a GPU with precision 'auto': the type of matrix products' operands, and of feature maps in memory. */
  readonly half?: HalfType;
  /** With float16: i32 [1], which a convolution sets when one of its sums is not finite. */
  readonly alarm?: Tensor;
}

/** The failure of a run in which a value left float16's range. */
export class Float16Overflow extends Error {}

/**
 * float16 is eight times finer than bfloat16, but its range is small. So it serves only inference on images, whose
 * values are normalised, and only a program that can run again, which one that changes variables cannot.
 */
export function chooseNumerics(
  roots: readonly Tensor[],
  target: Target,
  { training = false, half }: Usage,
  changesVariables: boolean,
): Numerics {
  if (target.device !== 'cuda' || target.precision === 'f32') return { training };
  const nodes = nodesOf(roots);
  const isInference = !training && !changesVariables && !nodes.some(isGradientConvolution);
  const readsImages = nodes.some(({ primitive }) => primitive.name === 'prepareImages');
  const type = half ?? (isInference && readsImages ? 'f16' : 'bf16');
  return { training, half: type, alarm: type === 'f16' ? tensor(Int32Array.of(0)) : undefined };
}
