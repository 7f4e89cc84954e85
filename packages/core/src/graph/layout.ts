import { copy } from './elementwise.ts';
import type { Primitive } from './primitive.ts';
import {
  broadcastShapes,
  checkShape,
  formatShape,
  resolveAxis,
  type Shape,
  sameShape,
  sizeOf,
} from './shape.ts';
import { full } from './sources.ts';
import { expectTensor, Tensor } from './tensor.ts';
import { denseView, isDense } from './view.ts';

const reshaping: Primitive = {
  kind: 'view',
  name: 'reshape',
  view: (input, node) => denseView(input.source, node.shape),
  gradient: (gradient, node) => gradient.reshape(node.input(0).shape),
};

export function reshape(x: Tensor, requested: Shape): Tensor {
  const rest = x.size / -sizeOf(requested);
  const shape = requested.map((extent) => (extent === -1 ? rest : extent));
  if (!shape.every((extent) => Number.isInteger(extent) && extent >= 0) || sizeOf(shape) !== x.size) {
    throw new Error(`reshape: ${x} does not fit ${formatShape(requested)}`);
  }
  if (sameShape(shape, x.shape)) return x;
  return new Tensor(reshaping, [isDense(x) ? x : copy(x)], shape, x.dtype);
}

export function unsqueeze(x: Tensor, axis: number): Tensor {
  return x.reshape(x.shape.toSpliced(resolveAxis('unsqueeze', axis, [...x.shape, 1]), 0, 1));
}

const slicing: Primitive = {
  kind: 'view',
  name: 'slice',
  view(input, { shape, attributes }) {
    const { axis, start } = attributes as Record<string, number>;
    return { ...input, shape, offset: input.offset + start * input.strides[axis] };
  },
  gradient(gradient, node) {
    const { axis, start } = node.attributes as Record<string, number>;
    const after = node.input(0).shape[axis] - start - node.shape[axis];
    const zeros = (extent: number): Tensor => full(node.shape.with(axis, extent), 0);
    return concat([zeros(start), gradient, zeros(after)], axis);
  },
};

export function slice(x: Tensor, along: number, start: number, end: number): Tensor {
  const axis = resolveAxis('slice', along, x.shape);
  if (
    !(Number.isInteger(start) && Number.isInteger(end) && start >= 0 && start <= end && end <= x.shape[axis])
  ) {
    throw new Error(`slice: ${start} to ${end} is outside axis ${axis} of ${x}`);
  }
  if (end - start === x.shape[axis]) return x;
  return new Tensor(slicing, [x], x.shape.with(axis, end - start), x.dtype, { axis, start });
}

const transposing: Primitive = {
  kind: 'view',
  name: 'transpose',
  view: (input, { shape, attributes }) => ({
    ...input,
    shape,
    strides: (attributes.axes as number[]).map((axis) => input.strides[axis]),
  }),
  gradient(gradient, node) {
    const axes = node.attributes.axes as number[];
    return gradient.transpose(axes.map((_, axis) => axes.indexOf(axis)));
  },
};

export function transpose(x: Tensor, axes: readonly number[]): Tensor {
  if (axes.length !== x.shape.length || !x.shape.every((_, axis) => axes.includes(axis))) {
    throw new Error(`transpose: ${formatShape(axes)} is not an order of the axes of ${x}`);
  }
  return new Tensor(
    transposing,
    [x],
    axes.map((axis) => x.shape[axis]),
    x.dtype,
    { axes },
  );
}

/** Whether `axis` of `shape` comes from stretching, or from nothing, in `from`. */
const isStretched = (from: Shape, shape: Shape, axis: number): boolean =>
  from[axis - shape.length + from.length] !== shape[axis];

const broadcasting: Primitive = {
  kind: 'view',
  name: 'broadcast',
  view: (input, { shape }) => ({
    source: input.source,
    offset: input.offset,
    shape,
    strides: shape.map((_, axis) =>
      isStretched(input.shape, shape, axis) ? 0 : input.strides[axis - shape.length + input.shape.length],
    ),
  }),
  gradient(gradient, node) {
    const from = node.input(0).shape;
    return gradient
      .sum([...node.shape.keys()].filter((axis) => isStretched(from, node.shape, axis)))
      .reshape(from);
  },
};

export function broadcastTo(x: Tensor, shape: Shape): Tensor {
  if (sameShape(x.shape, shape)) return x;
  if (!sameShape(broadcastShapes('broadcastTo', [x.shape, checkShape('broadcastTo', shape)]), shape)) {
    throw new Error(`broadcastTo: ${x} does not stretch to ${formatShape(shape)}`);
  }
  return new Tensor(broadcasting, [x], shape, x.dtype);
}

const detaching: Primitive = { kind: 'view', name: 'detach', view: (input) => input };

export const detach = (x: Tensor): Tensor => new Tensor(detaching, [x], x.shape, x.dtype);

const concatenating: Primitive = {
  kind: 'kernel',
  name: 'concat',
  gradient(gradient, node, index) {
    const start = node.inputs.slice(0, index).reduce((sum, input) => sum + (input as Tensor).shape[1], 0);
    return gradient.slice(1, start, start + node.input(index).shape[1]);
  },
};

/** Joins tensors whose other axes agree. */
export function concat(parts: readonly Tensor[], along: number): Tensor {
  if (parts.length === 0) throw new Error('concat: there are no tensors to join');
  const { shape, dtype } = parts[0];
  const axis = resolveAxis('concat', along, shape);
  for (const part of parts) expectTensor('concat', 'each part', part, dtype, shape.with(axis, -1));
  if (parts.length === 1) return parts[0];
  const joined = shape.with(
    axis,
    parts.reduce((sum, part) => sum + part.shape[axis], 0),
  );
  const asRows = (of: Shape): Shape => [sizeOf(of.slice(0, axis)), sizeOf(of.slice(axis))];
  const rows = parts.filter((part) => part.shape[axis] > 0).map((part) => part.reshape(asRows(part.shape)));
  return new Tensor(concatenating, rows, asRows(joined), dtype).reshape(joined);
}
