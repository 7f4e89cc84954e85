// Convolution, pooling and resizing.
import { DetError } from '../errors/error.ts';
import type { Tensor } from '../graph/tensor.ts';
import { convolutionInputs } from '../ops/convolution.ts';
import { spanOf, type Window } from '../ops/window.ts';
import { constant, type Expression, integers, type Operation, operation } from './expression.ts';
import { channelsFirst, type Form, inOrder, isInOrder, permute } from './form.ts';
import type { Lowering, Rule } from './lowering.ts';

const windowOf = (node: Tensor): Window => node.attributes as Window;

const windowAttributes = ({ kernel, stride, padding }: Window) => ({
  kernel_shape: kernel,
  strides: stride,
  pads: [...padding, ...padding],
});

const asMap = (value: Expression, { shape }: Tensor): Form => ({ value, shape, axes: channelsFirst });

/** With several segments, the rows that count do not come first, and all are computed. */
function countOf(node: Tensor): Tensor | undefined {
  const count = node.inputs[convolutionInputs.count];
  return count?.size === 1 ? count : undefined;
}

function convolve(
  operator: string,
  node: Tensor,
  lowering: Lowering,
  more: Operation['attributes'] = {},
): Form {
  const [window, count, bias] = [windowOf(node), countOf(node), node.inputs[convolutionInputs.bias]];
  const inputs = [
    lowering.read(node.input(0), channelsFirst, count),
    lowering.read(node.input(1), channelsFirst),
    ...(bias ? [lowering.read(bias)] : []),
  ];
  const group = node.attributes.groups as number;
  const attributes = { ...windowAttributes(window), dilations: window.dilation, group, ...more };
  return { ...asMap(operation(operator, inputs, attributes), node), count };
}

/** Whether a convolution is a dense layer on rows or tokens, which a matrix product runs faster. */
function isDenseLayer(node: Tensor, lowering: Lowering): boolean {
  const { kernel, stride, padding } = windowOf(node);
  const isPointwise = [...kernel, ...stride].every((side) => side === 1) && !padding.some(Boolean);
  if (!isPointwise || node.attributes.groups !== 1) return false;
  const [batch, height, width] = node.shape;
  return (batch > 1 && height * width === 1) || isInOrder(lowering.formOf(node.input(0)).axes);
}

function multiply(node: Tensor, lowering: Lowering): Form {
  const [{ shape }, count, bias] = [node, countOf(node), node.inputs[convolutionInputs.bias]];
  const axes = inOrder(shape);
  const product = operation('MatMul', [
    lowering.read(node.input(0), axes, count),
    lowering.read(node.input(1).reshape([shape[3], -1]), [1, 0]),
  ]);
  return { value: bias ? operation('Add', [product, lowering.read(bias)]) : product, shape, axes, count };
}

function resize(node: Tensor, lowering: Lowering): Expression {
  const [x, rows, , columns] = node.inputs as Tensor[];
  const map = lowering.read(x, channelsFirst);
  const sizes = permute(node.shape, channelsFirst);
  const factors = permute(x.shape, channelsFirst).map((extent, axis) => sizes[axis] / extent);
  const isWhole = factors.every(Number.isInteger);
  const target = isWhole ? [constant('f32', factors)] : [undefined, integers(sizes)];
  if (node.attributes.bilinear) return operation('Resize', [map, undefined, ...target], { mode: 'linear' });
  if (isWhole) {
    const flooring = { coordinate_transformation_mode: 'asymmetric', nearest_mode: 'floor' };
    return operation('Resize', [map, undefined, ...target], flooring);
  }
  // `Resize` divides by a rounded factor, which now and then lands on the pixel before.
  return [rows, columns].reduce<Expression>(
    (value, sources, at) =>
      operation('Gather', [value, lowering.read(sources.reshape([-1]))], { axis: 2 + at }),
    map,
  );
}

export const mapRules = {
  convolution: (node, lowering) =>
    isDenseLayer(node, lowering) ? multiply(node, lowering) : convolve('Conv', node, lowering),

  convolutionDataGradient(node, lowering) {
    const window = windowOf(node);
    const extra = [0, 1].map((axis) => {
      const reach = (node.input(0).shape[axis + 1] - 1) * window.stride[axis] + spanOf(window, axis);
      return node.shape[axis + 1] + 2 * window.padding[axis] - reach;
    });
    return convolve('ConvTranspose', node, lowering, { output_padding: extra });
  },

  maxPool(node, lowering) {
    const [x, window] = [node.input(0), windowOf(node)];
    const { kernel, stride, padding } = window;
    // Runtimes differ on `ceil_mode`, so a last window that hangs over the edge gets padding.
    const ends = padding.map((before, axis) => {
      const reach = (node.shape[axis + 1] - 1) * stride[axis] + kernel[axis];
      return Math.max(before, reach - before - x.shape[axis + 1]);
    });
    const attributes = { ...windowAttributes(window), pads: [...padding, ...ends] };
    return asMap(operation('MaxPool', [lowering.read(x, channelsFirst)], attributes), node);
  },

  resample(node, lowering) {
    if ('bilinear' in node.attributes) return asMap(resize(node, lowering), node);
    if (!('kernel' in node.attributes))
      throw new DetError('unsupported', 'ONNX cannot express the gradient of a resampling.');
    const attributes = { ...windowAttributes(windowOf(node)), count_include_pad: 1 };
    return asMap(operation('AveragePool', [lowering.read(node.input(0), channelsFirst)], attributes), node);
  },
} satisfies Record<string, Rule>;
