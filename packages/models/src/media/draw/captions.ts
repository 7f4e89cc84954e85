// Where captions go. This file imports only types, so that a page can load it as it is.
import type { Box, ImageSize } from '@det/core';

export interface Point {
  x: number;
  y: number;
}

/** An object in a picture. Without a `caption`, which is its size, the object is only kept clear. */
export interface Captioned {
  box: Box;
  caption?: ImageSize;
  /** The `slot` that its caption had in the frame before. It stays there unless another is much better. */
  slot?: number;
}

export interface CaptionPlace {
  /** Inside the picture. Its top left corner is on a whole pixel. */
  place: Box;
  /** For a caption that does not touch its box: the line from the caption to the box. */
  leader?: [Point, Point];
  /** Names the position relative to the box. */
  slot: number;
}

/** All captions together cover no more than this share of any box. */
export const maxHiddenShare = 0.1;

/** A place costs its distance from the box, in caption heights, and these. */
const costs = { hiddenShare: 60, leader: 1, laterSide: 0.03, move: 1.5 };
/** The distances that are tried, in caption heights. */
const gaps = [0, 0.6, 1.2, 1.8, 2.4, 3.2, 4, 5, 6];
/** Once the captions that were tried would cover the picture this many times, the rest have no room. */
const maxCrowding = 3;

const clamp = (value: number, low: number, high: number) => Math.max(low, Math.min(value, high));
const areaOf = ({ x1, y1, x2, y2 }: Box) => (x2 - x1) * (y2 - y1);
const sharedArea = (a: Box, b: Box) =>
  Math.max(Math.min(a.x2, b.x2) - Math.max(a.x1, b.x1), 0) *
  Math.max(Math.min(a.y2, b.y2) - Math.max(a.y1, b.y1), 0);

/** Finds the entries near a box without looking at the others. */
class Grid<Entry extends { box: Box }> {
  readonly #cells: Entry[][] = [];
  readonly #side: number;
  readonly #columns: number;

  constructor({ width, height }: ImageSize, side: number) {
    this.#side = Math.max(side, width / 256, height / 256);
    this.#columns = Math.floor(width / this.#side) + 1;
  }

  add(entry: Entry): void {
    const [left, top, right, bottom] = this.#span(entry.box);
    for (let row = top; row <= bottom; row++) {
      for (let cell = row * this.#columns + left; cell <= row * this.#columns + right; cell++) {
        this.#cells[cell] ??= [];
        this.#cells[cell].push(entry);
      }
    }
  }

  /** Whether `holds` is true of each entry that overlaps `box`. It sees each once, with the area that they share. */
  every(box: Box, holds: (entry: Entry, shared: number) => boolean): boolean {
    const [left, top, right, bottom] = this.#span(box);
    for (let row = top; row <= bottom; row++) {
      for (let column = left; column <= right; column++) {
        for (const entry of this.#cells[row * this.#columns + column] ?? []) {
          const isMetBefore =
            (column > left && this.#index(entry.box.x1) < column) ||
            (row > top && this.#index(entry.box.y1) < row);
          const shared = isMetBefore ? 0 : sharedArea(box, entry.box);
          if (shared > 0 && !holds(entry, shared)) return false;
        }
      }
    }
    return true;
  }

  #index(position: number): number {
    return Math.floor(position / this.#side);
  }

  #span({ x1, y1, x2, y2 }: Box): number[] {
    return [this.#index(x1), this.#index(y1), this.#index(x2), this.#index(y2)];
  }
}

/** The whole pixels of the picture that a box touches. */
export function visiblePart({ x1, y1, x2, y2 }: Box, { width, height }: ImageSize): Box {
  return {
    x1: clamp(Math.floor(Math.min(x1, x2)), 0, width),
    y1: clamp(Math.floor(Math.min(y1, y2)), 0, height),
    x2: clamp(Math.ceil(Math.max(x1, x2)), 0, width),
    y2: clamp(Math.ceil(Math.max(y1, y2)), 0, height),
  };
}

/** The top left corners of a caption `gap` pixels from a box, the most familiar first. */
function cornersAround({ x1, y1, x2, y2 }: Box, { width, height }: ImageSize, gap: number): number[][] {
  const above = y1 - gap - height;
  const below = y2 + gap;
  const left = x1 - gap - width;
  const right = x2 + gap;
  const columns = [x1, x2 - width, (x1 + x2 - width) / 2];
  const rows = [y1, y2 - height, (y1 + y2 - height) / 2];
  const sides = [
    ...columns.map((x) => [x, above]),
    ...columns.map((x) => [x, below]),
    ...rows.map((y) => [right, y]),
    ...rows.map((y) => [left, y]),
  ];
  // A caption that meets its box at one point would seem to belong to nothing, so it tries the inside instead.
  const [across, down] =
    gap > 0
      ? [
          [right, left],
          [above, below],
        ]
      : [columns.slice(0, 2), rows.slice(0, 2)];
  return [...sides, ...down.flatMap((y) => across.map((x) => [x, y]))];
}

/** The shortest line from a caption to a box, if they do not touch. */
function leaderOf(place: Box, box: Box): CaptionPlace['leader'] {
  const nearest = (low: number, high: number, otherLow: number, otherHigh: number) =>
    clamp((Math.max(low, otherLow) + Math.min(high, otherHigh)) / 2, low, high);
  const [from, to] = [
    [place, box],
    [box, place],
  ].map(([own, other]) => ({
    x: nearest(own.x1, own.x2, other.x1, other.x2),
    y: nearest(own.y1, own.y2, other.y1, other.y2),
  }));
  return Math.hypot(to.x - from.x, to.y - from.y) >= 1 ? [from, to] : undefined;
}

/** The objects of a picture and the captions that it has so far. */
class Layout {
  readonly #image: ImageSize;
  readonly #objects: Grid<{ box: Box; hiddenShare: number }>;
  readonly #captions: Grid<{ box: Box }>;

  constructor(image: ImageSize, boxes: readonly Box[], cellSide: number) {
    this.#image = image;
    this.#objects = new Grid(image, cellSide);
    this.#captions = new Grid(image, cellSide);
    for (const box of boxes) this.#objects.add({ box, hiddenShare: 0 });
  }

  /** Takes the cheapest place that is allowed. */
  place(box: Box, size: ImageSize, formerSlot?: number): CaptionPlace | undefined {
    let best: CaptionPlace | undefined;
    let least = Infinity;
    for (const [ring, gap] of gaps.entries()) {
      const distanceCost = gap > 0 ? gap + costs.leader : 0;
      if (distanceCost - costs.move >= least) break;
      const corners = cornersAround(box, size, gap * size.height);
      for (const [side, [x, y]] of corners.entries()) {
        const slot = ring * corners.length + side;
        const ownCost = distanceCost + side * costs.laterSide - (slot === formerSlot ? costs.move : 0);
        if (ownCost >= least) continue;
        const place = this.#inside(x, y, size);
        const cost =
          ownCost + costs.hiddenShare * this.#hiddenBy(place, (least - ownCost) / costs.hiddenShare);
        if (cost >= least) continue;
        least = cost;
        best = { place, slot };
      }
    }
    if (!best) return undefined;
    this.#take(best.place);
    const leader = leaderOf(best.place, box);
    return leader ? { ...best, leader } : best;
  }

  #inside(x: number, y: number, { width, height }: ImageSize): Box {
    const x1 = Math.floor(clamp(x, 0, this.#image.width - width));
    const y1 = Math.floor(clamp(y, 0, this.#image.height - height));
    return { x1, y1, x2: x1 + width, y2: y1 + height };
  }

  /** The sum of the shares of boxes that a caption here would cover. Infinite if not allowed, or past `limit`. */
  #hiddenBy(place: Box, limit: number): number {
    let total = 0;
    const isAllowed =
      this.#captions.every(place, () => false) &&
      this.#objects.every(place, ({ box, hiddenShare }, shared) => {
        const share = shared / areaOf(box);
        total += share;
        return total < limit && hiddenShare + share <= maxHiddenShare;
      });
    return isAllowed ? total : Infinity;
  }

  #take(place: Box): void {
    this.#captions.add({ box: place });
    this.#objects.every(place, (object, shared) => {
      object.hiddenShare += shared / areaOf(object.box);
      return true;
    });
  }
}

/**
 * Places each object's caption, in pixels of the picture. No caption overlaps another. One lies beside its box where
 * that is clear, and else further off with a leader line, or on a box so large that little of it is hidden.
 *
 * @param objects The most important first, as they choose first.
 * @returns For each object its caption's place, or `undefined` if it has no caption or there is no room for it.
 */
export function placeCaptions(objects: readonly Captioned[], image: ImageSize): (CaptionPlace | undefined)[] {
  const boxes = objects.map(({ box }) => visiblePart(box, image));
  const tallest = objects.reduce((most, { caption }) => Math.max(most, caption?.height ?? 0), 1);
  const layout = new Layout(image, boxes, 4 * tallest);
  let room = maxCrowding * image.width * image.height;
  return objects.map(({ caption, slot }, index) => {
    if (!caption || caption.width > image.width || caption.height > image.height) return undefined;
    room -= caption.width * caption.height;
    const box = boxes[index];
    return room >= 0 && Number.isFinite(areaOf(box)) ? layout.place(box, caption, slot) : undefined;
  });
}
