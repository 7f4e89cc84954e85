export type Pair = readonly [number, number];

/** How a window slides over a map. One number serves both axes; a pair is rows, then columns. */
export interface WindowOptions {
  /** The step between windows. */
  stride?: number | Pair;
  /** The pixels that are added on each side. */
  padding?: number | Pair;
  /** The step between the pixels of a window. */
  dilation?: number | Pair;
}

export type Window = { kernel: Pair; stride: Pair; padding: Pair; dilation: Pair };

export function resolveWindow(op: string, kernel: number | Pair, options: WindowOptions): Window {
  const pair = (name: string, value: number | Pair, least: number): Pair => {
    const both: Pair = typeof value === 'number' ? [value, value] : value;
    if (both.length !== 2 || !both.every((entry) => Number.isInteger(entry) && entry >= least)) {
      throw new Error(
        `${op}: ${name} must be one or two whole numbers of at least ${least}, but is ${value}`,
      );
    }
    return both;
  };
  return {
    kernel: pair('kernel', kernel, 1),
    stride: pair('stride', options.stride ?? 1, 1),
    padding: pair('padding', options.padding ?? 0, 0),
    dilation: pair('dilation', options.dilation ?? 1, 1),
  };
}

/** How many pixels a window spans along an axis. */
export const spanOf = ({ kernel, dilation }: Window, axis: number): number =>
  (kernel[axis] - 1) * dilation[axis] + 1;

/** The rows and columns of positions that a window takes on a map of this height and width. */
export function slide(op: string, window: Window, extents: Pair): number[] {
  return extents.map((extent, axis) => {
    const room = extent + 2 * window.padding[axis] - spanOf(window, axis);
    if (room < 0)
      throw new Error(`${op}: a ${window.kernel.join('×')} window does not fit a ${extents.join('×')} map`);
    return Math.floor(room / window.stride[axis]) + 1;
  });
}
