import type { Shape } from '../../graph/shape.ts';
import { type ConvolutionOptions, conv2d } from '../../ops/convolution.ts';
import type { Probe } from './probe.ts';

/** A convolution with both its gradients. */
const trained = (name: string, input: Shape, filter: Shape, options: ConvolutionOptions): Probe => ({
  name,
  training: true,
  build(draw) {
    const x = draw.floats(input);
    const weights = draw.floats(filter);
    return draw.withGradients(conv2d(x, weights, options), [x, weights]);
  },
});

/** A forward pass with a bias, a residual and a ReLU, which the compiler moves into the convolution. */
const inferred = (name: string, input: Shape, filter: Shape, options: ConvolutionOptions): Probe => ({
  name,
  build(draw) {
    const y = conv2d(draw.floats(input), draw.floats(filter), options);
    return [
      y
        .add(draw.floats([filter[0]]))
        .add(draw.floats(y.shape))
        .relu(),
    ];
  },
});

const input = [1, 7, 6, 64];
const strided = { stride: 2, padding: 1 };

export const convolutionProbes: readonly Probe[] = [
  trained('a pointwise convolution', input, [10, 1, 1, 64], strided),
  trained('a depthwise convolution', input, [64, 3, 3, 1], { ...strided, groups: 64 }),
  trained('a wide convolution', input, [60, 3, 3, 64], strided),
  trained('a convolution of many filters', input, [72, 3, 3, 64], strided),
  inferred('a convolution with a bias, a residual and a ReLU', input, [60, 3, 3, 64], strided),
];
