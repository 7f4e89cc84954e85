// The shapes of a mixture's components. Every class has the same.
import type { LabelledImage } from '../../network/network.ts';

export interface ComponentOptions {
  /** The square root of a root filter's area, in cells. */
  rootSide: number;
  parts: number;
  /** In the parts' own cells, which are half as wide. */
  partSide: number;
}

/** Pairs are x, then y. */
export interface Component {
  /** The size of the box that it stands for, in the root's cells. */
  size: number[];
  /** The root filter's size: the nearest whole one that holds a part. */
  cells: number[];
  /** Each part's top left corner from the root's, in the parts' cells. */
  anchors: number[][];
}

/** The component for boxes whose height over width is `ratio`. Its parts lie in a ring inside the root. */
export function componentOf(ratio: number, { rootSide, parts, partSide }: ComponentOptions): Component {
  const size = [rootSide / Math.sqrt(ratio), rootSide * Math.sqrt(ratio)];
  const cells = size.map((side) => Math.max(Math.round(side), Math.ceil(partSide / 2)));
  const anchors = Array.from({ length: parts }, (_, part) => {
    const angle = (2 * Math.PI * part) / parts;
    // Rounding the share first keeps the last bit of a sine from deciding where a stored model's part lies.
    return [Math.sin(angle), -Math.cos(angle)].map((share, axis) =>
      Math.round((cells[axis] - partSide / 2) * Number((1 + share).toFixed(6))),
    );
  });
  return { size, cells, anchors };
}

export const maxRatio = 8;

/** Sorts the objects by height over width into three equal groups, and gives their distinct medians. */
export function fitAspectRatios(samples: readonly LabelledImage[] = []): number[] {
  const ratios = Float64Array.from(
    samples.flatMap(({ objects }) =>
      objects
        .filter(({ box, crowd }) => !crowd && box.x2 > box.x1 && box.y2 > box.y1)
        .map(({ box }) => (box.y2 - box.y1) / (box.x2 - box.x1)),
    ),
  ).sort();
  if (ratios.length === 0) return [0.5, 1, 2];
  const medians = [1, 3, 5].map((sixths) => ratios[Math.floor((ratios.length * sixths) / 6)]);
  return [
    ...new Set(medians.map((ratio) => Number(Math.min(Math.max(ratio, 1 / maxRatio), maxRatio).toFixed(3)))),
  ];
}
