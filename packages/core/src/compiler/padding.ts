import { sourceOf } from '../graph/sources.ts';
import type { Tensor } from '../graph/tensor.ts';
import { holderOf, isDense } from '../graph/view.ts';

function isZeros(node: Tensor): boolean {
  const holder = holderOf(node);
  if (holder.primitive.name === 'copy') return isZeros(holder.input(0));
  const source = sourceOf(holder);
  return source?.name === 'number' && source.value === 0;
}

/** `x` [N, H, W, C] without any rows and columns of zeros that were joined to its ends. */
export function withoutEndPadding(x: Tensor): Tensor {
  const join = holderOf(x);
  const isPadded = join.primitive.name === 'concat' && join.inputs.length === 2 && isZeros(join.input(1));
  if (!isPadded || !isDense(x)) return x;
  const [batch, height, width, channels] = x.shape;
  const [rows, length] = join.input(0).shape;
  const [axis, unit] = rows === batch ? [1, width * channels] : [2, channels];
  if ((axis === 2 && rows !== batch * height) || length % unit !== 0) return x;
  return withoutEndPadding(join.input(0).reshape(x.shape.with(axis, length / unit)));
}
