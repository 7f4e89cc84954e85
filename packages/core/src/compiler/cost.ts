import type { KernelCall, Operand } from '@det/native';
import { sizeOf } from '../graph/shape.ts';
import { bytesOf } from '../graph/storage.ts';
import { convolutionInputs } from '../ops/convolution.ts';

/** The work of a kernel call. */
export interface Cost {
  /**
   * Arithmetic operations. A convolution counts two for each product of the direct algorithm over its whole batch,
   * even where Winograd's or skipped work needs fewer, and attention two for each of its products. Other kernels
   * count one for each value of their largest operand.
   */
  operations: number;
  /** The bytes of its operands. */
  bytes: number;
  /** Whether it is a convolution that skips padding or needless tiles, so that it may do far less. */
  maySkip: boolean;
}

const valuesOf = (operand?: Operand): number => sizeOf(operand?.shape ?? []);
const channelsOf = (map?: Operand): number => map?.shape[3] ?? 1;

/** The products of attention, and of each kind of convolution, whose window has `taps` taps. */
const products: Record<string, ((call: KernelCall, taps: number, groups: number) => number) | undefined> = {
  convolution: ({ inputs, outputs }, taps, groups) => {
    const joined = inputs.slice(convolutionInputs.joined);
    const channels = joined.reduce((sum, map) => sum + channelsOf(map), channelsOf(inputs[0]));
    return (valuesOf(outputs[0]) * taps * channels) / groups;
  },
  quantizedConvolution: ({ outputs: [y], attributes: { filters, input } }, taps) =>
    (valuesOf(y) / channelsOf(y)) * Number(filters) * taps * (input as number[])[2],
  planarConvolution: (
    { inputs: [expansion, depthwise, product], outputs: [y], attributes },
    taps,
    groups,
  ) => {
    const [input, output] = [attributes.input, attributes.output] as number[][];
    const ofImage =
      depthwise || attributes.pools
        ? groups *
          ((expansion ? sizeOf(input) : 0) + output[0] * output[1] * taps + (product ? sizeOf(output) : 0))
        : sizeOf(output) * taps * input[2];
    return y.shape[0] * ofImage;
  },
  convolutionDataGradient: ({ inputs, outputs }, taps, groups) =>
    (valuesOf(inputs[0]) * taps * channelsOf(outputs[0])) / groups,
  convolutionFilterGradient: ({ inputs }, taps, groups) =>
    (valuesOf(inputs[1]) * taps * channelsOf(inputs[0])) / groups,
  attention: ({ inputs: [q, k] }) => 2 * valuesOf(q) * (k?.shape[1] ?? 0),
  attentionGradient: ({ inputs: [q, k] }) => 7 * valuesOf(q) * (k?.shape[1] ?? 0),
  convolutionBlock: ({ inputs: [x, expansion, , , , projection], outputs: [y] }, taps, groups) =>
    groups *
    ((expansion ? valuesOf(x) : 0) + (valuesOf(y) / channelsOf(y)) * taps + (projection ? valuesOf(y) : 0)),
};

export function costOf(call: KernelCall): Cost {
  const operands = [...call.inputs, ...call.outputs].filter((operand) => operand !== undefined);
  const bytes = operands.reduce(
    (sum, operand) => sum + bytesOf({ dtype: operand.dtype, size: valuesOf(operand) }),
    0,
  );
  const { kernel, groups } = call.attributes;
  const count = products[call.kernel]?.(call, sizeOf([kernel].flat()), Number(groups));
  const maySkip =
    call.kernel === 'convolution' &&
    Boolean(call.inputs[convolutionInputs.count] ?? call.inputs[convolutionInputs.needed]);
  return {
    operations: count === undefined ? Math.max(...operands.map(valuesOf)) : 2 * count,
    bytes,
    maySkip,
  };
}
