import { type Shape, sizeOf } from './shape.ts';
import type { Tensor } from './tensor.ts';

/** How a tensor's values are found in the memory of `source`. Offsets and strides count values. */
export interface View {
  readonly source: Tensor;
  readonly offset: number;
  readonly shape: Shape;
  readonly strides: readonly number[];
}

export function denseView(source: Tensor, shape: Shape): View {
  return { source, offset: 0, shape, strides: shape.map((_, axis) => sizeOf(shape.slice(axis + 1))) };
}

/** Follows a chain of views back to the tensor that holds the values. */
export const holderOf = (node: Tensor): Tensor =>
  node.primitive.kind === 'view' ? holderOf(node.input(0)) : node;

export function viewOf(node: Tensor): View {
  const { primitive } = node;
  return primitive.kind === 'view'
    ? primitive.view(viewOf(node.input(0)), node)
    : denseView(node, node.shape);
}

/** The same values in the same order, with as few axes as possible, and at least one. */
export function collapse(view: View): View {
  const shape: number[] = [];
  const strides: number[] = [];
  view.shape.forEach((extent, axis) => {
    if (extent === 1) return;
    const joins = strides.at(-1) === extent * view.strides[axis];
    shape.push(joins ? (shape.pop() as number) * extent : extent);
    strides[shape.length - 1] = view.strides[axis];
  });
  return shape.length > 0 ? { ...view, shape, strides } : { ...view, shape: [1], strides: [1] };
}

/** Whether a tensor is all of its source's values, in their order. */
export function isDense(node: Tensor): boolean {
  if (node.primitive.kind !== 'view') return true;
  const { source, strides } = collapse(viewOf(node));
  return node.size === source.size && strides.length === 1 && strides[0] === 1;
}
