import { sameShape, sizeOf } from '../graph/shape.ts';
import { sourceOf } from '../graph/sources.ts';
import type { Tensor } from '../graph/tensor.ts';
import { collapse, holderOf, isDense, viewOf } from '../graph/view.ts';

/** Some neighbouring channels of a map that lies in memory. */
export interface Part {
  readonly holder: Tensor;
  /** The holder's values as [N, H, W, C]. A map of another size than the reader's is resized to it. */
  readonly shape: readonly number[];
  readonly first: number;
  readonly channels: number;
}

/** The channels from `first` on, of parts that lie side by side. */
function cut(parts: readonly Part[], first: number, channels: number): Part[] {
  let start = -first;
  return parts.flatMap((part) => {
    const [begin, end] = [Math.max(-start, 0), Math.min(channels - start, part.channels)];
    start += part.channels;
    return begin < end ? { ...part, first: part.first + begin, channels: end - begin } : [];
  });
}

/** Where `node`, taken as a row of channels for each pixel, lies within such rows of its source. */
function locate(node: Tensor, pixels: number): { holder: Tensor; first: number } | undefined {
  const { source: holder, offset, shape, strides } = collapse(viewOf(node));
  if (sourceOf(holder)?.name === 'number') return undefined;
  if (isDense(node)) return { holder, first: 0 };
  const [channels, stride] = [node.size / pixels, holder.size / pixels];
  const isSlice = sameShape(shape, [pixels, channels]) && sameShape(strides, [stride, 1]);
  return isSlice && offset + channels <= stride ? { holder, first: offset } : undefined;
}

function resolve(node: Tensor, map: readonly number[], mayResize: boolean): Part[] | undefined {
  const pixels = sizeOf(map);
  const place = pixels > 0 && node.size > 0 && locate(node, pixels);
  if (!place) return undefined;
  const { holder, first } = place;
  const channels = holder.size / pixels;
  const parts = lookThrough(holder, map, mayResize) ?? [
    { holder, shape: [...map, channels], first: 0, channels },
  ];
  return cut(parts, first, node.size / pixels);
}

function lookThrough(holder: Tensor, map: readonly number[], mayResize: boolean): Part[] | undefined {
  const { name } = holder.primitive;
  if (name === 'copy') return resolve(holder.input(0), map, mayResize);
  if (name === 'concat' && holder.shape[0] === sizeOf(map)) {
    const each = (holder.inputs as Tensor[]).map((input) => resolve(input, map, mayResize));
    return each.includes(undefined) ? undefined : (each.flat() as Part[]);
  }
  const isNearest = name === 'resample' && holder.attributes.bilinear === 0;
  if (!(isNearest && mayResize && sameShape(holder.shape.slice(0, 3), map))) return undefined;
  return resolve(holder.input(0), holder.input(0).shape.slice(0, 3), false);
}

/**
 * What `x` [N, H, W, C] is made of, behind any splits and concatenations of its channels and a nearest-neighbour
 * resize. It is undefined for a view that is none of these, such as a transpose.
 */
export const partsOf = (x: Tensor): Part[] | undefined => resolve(x, x.shape.slice(0, 3), true);

/** A dense map as one part. */
export const wholeOf = (map: Tensor): Part => ({
  holder: holderOf(map),
  shape: map.shape,
  first: 0,
  channels: map.shape[3],
});
