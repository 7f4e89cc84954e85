import type { Attributes } from '@det/native';
import type { Primitive } from '../graph/primitive.ts';
import { expectTensor, Tensor } from '../graph/tensor.ts';
import { type Pair, resolveWindow, slide, spanOf, type WindowOptions } from './window.ts';

export interface ConvolutionOptions extends WindowOptions {
  /** Splits the input and output channels into this many independent groups. */
  groups?: number;
  /**
   * i32 [segments]. The batch is that many equal segments, and only the first `count` images of each are
   * computed. Nothing may depend on the outputs of the others.
   */
  count?: Tensor;
  /** With `count`: the others' outputs may be left unwritten, so only kernels that skip them too may read the result. */
  leaveUncounted?: boolean;
  /** [N, OH, OW]. Where it is 0, the output may be left as zeros, and nothing may depend on it. */
  needed?: Tensor;
}

/** The inputs of the forward and data-gradient kernels. The compiler fills in the epilogue's, and the alarm. */
export const convolutionInputs = {
  x: 0,
  filter: 1,
  bias: 2,
  residual: 3,
  gate: 4,
  count: 5,
  needed: 6,
  alarm: 7,
  scale: 8,
  shift: 9,
  /** From here on, on a CPU: more maps, whose channels follow those of `x`. */
  joined: 10,
} as const;

const ofFilter: Primitive = { kind: 'kernel', name: 'convolutionFilterGradient' };

const filterGradient = (x: Tensor, dy: Tensor, filter: Tensor, geometry: Attributes): Tensor =>
  new Tensor(ofFilter, [x, dy], filter.shape, 'f32', geometry);

const forward: Primitive = {
  kind: 'kernel',
  name: 'convolution',
  gradient(dy, node, index) {
    const [x, filter] = [node.input(0), node.input(1)];
    if (index === 0) return new Tensor(ofForwardInput, [dy, filter], x.shape, 'f32', node.attributes);
    return filterGradient(x, dy, filter, node.attributes);
  },
};

const transposed: Primitive = {
  kind: 'kernel',
  name: 'convolutionDataGradient',
  gradient(x, node, index) {
    const [dy, filter] = [node.input(0), node.input(1)];
    if (index === 0) return new Tensor(ofTransposedInput, [x, filter], dy.shape, 'f32', node.attributes);
    return filterGradient(x, dy, filter, node.attributes);
  },
};

// Each of the two kernels is the other's gradient. As copies, the gradients can be told from the layers.
const ofForwardInput: Primitive = { ...transposed };
const ofTransposedInput: Primitive = { ...forward };

/** Whether a node is a convolution that `gradients` made. */
export const isGradientConvolution = ({ primitive }: Tensor): boolean =>
  [ofFilter, ofForwardInput, ofTransposedInput].some((gradient) => gradient === primitive);

function describe(op: string, x: Tensor, filter: Tensor, options: ConvolutionOptions) {
  const { groups = 1, count, leaveUncounted = false, needed } = options;
  const [batch] = expectTensor(op, 'x', x, 'f32', [-1, -1, -1, -1]);
  const [filters, rows, columns] = expectTensor(op, 'the filter', filter, 'f32', [-1, -1, -1, -1]);
  if (!(Number.isInteger(groups) && groups > 0 && filters % groups === 0)) {
    throw new Error(`${op}: ${filters} filters do not divide into ${groups} groups`);
  }
  if (count && batch % expectTensor(op, 'count', count, 'i32', [-1])[0] !== 0) {
    throw new Error(`${op}: a batch of ${batch} does not divide into ${count.size} segments`);
  }
  const inputs: (Tensor | undefined)[] = [x, filter, undefined, undefined, undefined, count];
  if (needed) inputs[convolutionInputs.needed] = needed.detach();
  const geometry = Object.assign(
    resolveWindow(op, [rows, columns], options),
    { groups },
    count && { leaveUncounted: Number(leaveUncounted) },
  );
  return { inputs, geometry };
}

/** `x` [N, H, W, C] and `filter` [K, rows, columns, C / groups] give [N, OH, OW, K]. */
export function conv2d(x: Tensor, filter: Tensor, options: ConvolutionOptions = {}): Tensor {
  const { inputs, geometry } = describe('conv2d', x, filter, options);
  const [batch, height, width] = expectTensor('conv2d', 'x', x, 'f32', [
    -1,
    -1,
    -1,
    filter.shape[3] * geometry.groups,
  ]);
  const shape = [batch, ...slide('conv2d', geometry, [height, width]), filter.shape[0]];
  if (options.needed) expectTensor('conv2d', 'needed', options.needed, 'f32', shape.slice(0, 3));
  return new Tensor(forward, inputs, shape, 'f32', geometry);
}

/**
 * The adjoint of `conv2d`: `x` [N, H, W, K] and `filter` [K, rows, columns, C / groups] give [N, OH, OW, C].
 * `outputPadding` adds rows and columns at the bottom and the right.
 */
export function conv2dTransposed(
  x: Tensor,
  filter: Tensor,
  options: ConvolutionOptions & { outputPadding?: Pair } = {},
): Tensor {
  const op = 'conv2dTransposed';
  const { inputs, geometry } = describe(op, x, filter, options);
  const [batch, height, width] = expectTensor(op, 'x', x, 'f32', [-1, -1, -1, filter.shape[0]]);
  const extents = [height, width].map((extent, axis) => {
    const extra = options.outputPadding?.[axis] ?? 0;
    const size =
      (extent - 1) * geometry.stride[axis] + spanOf(geometry, axis) - 2 * geometry.padding[axis] + extra;
    if (size < 1 || extra < 0 || extra >= geometry.stride[axis]) {
      throw new Error(`${op}: the padding must leave an output, and outputPadding must be under the stride`);
    }
    return size;
  });
  return new Tensor(
    transposed,
    inputs,
    [batch, ...extents, filter.shape[3] * geometry.groups],
    'f32',
    geometry,
  );
}

/** `a` [M, K] and `b` [K, N] give [M, N]. */
export function matmul(a: Tensor, b: Tensor): Tensor {
  const [rows, depth] = expectTensor('matmul', 'a', a, 'f32', [-1, -1]);
  const [, columns] = expectTensor('matmul', 'b', b, 'f32', [depth, -1]);
  const filter = b.transpose([1, 0]).reshape([columns, 1, 1, depth]);
  return conv2d(a.reshape([rows, 1, 1, depth]), filter).reshape([rows, columns]);
}
