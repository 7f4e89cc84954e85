import type { Shape } from './shape.ts';
import type { Tensor } from './tensor.ts';

/** How a tensor's values are found in the memory of `source`. Offsets and strides count values. */
export interface View {
  readonly source: Tensor;
  readonly offset: number;
  readonly shape: Shape;
  readonly strides: readonly number[];
}

export function denseView(source: Tensor, shape: Shape): View {
  const strides = shape.map(() => 1);
  for (let axis = shape.length - 1; axis > 0; axis--) strides[axis - 1] = strides[axis] * shape[axis];
  return { source, offset: 0, shape, strides };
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
  const { source, offset } = view;
  return shape.length > 0 ? { source, offset, shape, strides } : { source, offset, shape: [1], strides: [1] };
}

/** Whether a tensor is all of its source's values, in their order. */
export function isDense(node: Tensor): boolean {
  if (node.primitive.kind !== 'view') return true;
  if (node.size !== holderOf(node).size) return false;
  const { strides } = collapse(viewOf(node));
  return strides.length === 1 && strides[0] === 1;
}
