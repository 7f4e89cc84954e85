import type { Attributes } from '@det/native';
import type { Tensor } from '../graph/tensor.ts';

/** One kernel call, before its operands have places in memory. Inputs may be dense views. */
export interface Instruction {
  readonly kernel: string;
  readonly inputs: readonly (Tensor | undefined)[];
  readonly outputs: readonly Tensor[];
  readonly attributes: Attributes;
  /** The inputs whose memory an output may take, since each value is read before its place is written. */
  readonly overwritable?: readonly Tensor[];
}
