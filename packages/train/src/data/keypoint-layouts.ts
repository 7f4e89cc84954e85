// Labels hold their points by name, so classes and data sets with different points join without renumbering any.
import { DetError } from '@det/core';
import { type KeypointLayout, mirrorOf } from '@det/models';
import { isNumbered, maxKeypoints, numberedKeypoints } from '@det/models/internal';
import type { LabelledObject } from './dataset.ts';

/** What a label file says of its points. */
interface StatedLayout {
  names: readonly string[];
  /** Counted from 1, as in COCO, unless a pair has a 0. */
  skeleton?: readonly (readonly number[])[];
  /** YOLO's `flip_idx`. */
  mirror?: readonly number[];
}

function settleMirror({ names, mirror }: StatedLayout, report: (message: string) => void) {
  const byName = mirrorOf(names);
  if (!mirror?.length) return byName;
  if (mirror.length !== names.length || mirror.some((twin, point) => mirror[twin] !== point)) {
    report(`"flip_idx" does not give each of the ${names.length} keypoints its twin, so it is not used`);
    return byName;
  }
  // Tools write 0, 1, 2… where nobody has set the twins.
  if (mirror.length === 1 || mirror.some((twin, point) => twin !== point)) return [...mirror];
  if (!byName) return isNumbered(names) ? undefined : [...mirror];
  report('"flip_idx" swaps no keypoints, but their names have a left and a right, so the names count');
  return byName;
}

/** A sound layout from what a label file says. `report` hears what that took. */
export function settleLayout(
  stated: StatedLayout,
  report: (message: string) => void = () => {},
): KeypointLayout {
  const areDistinct = new Set(stated.names).size === stated.names.length;
  if (!areDistinct) report('two keypoints have one name, so all are called by their numbers');
  const names = areDistinct ? [...stated.names] : numberedKeypoints(stated.names.length).names;
  const { skeleton: pairs = [] } = stated;
  const first = pairs.some((pair) => pair.includes(0)) ? 0 : 1;
  const skeleton = pairs
    .filter((pair) => pair.length === 2 && pair.every((point) => names[point - first] !== undefined))
    .map(([from, to]): [number, number] => [from - first, to - first]);
  if (skeleton.length < pairs.length)
    report('the skeleton joins keypoints that are not listed, so those lines are dropped');
  const mirror = settleMirror({ ...stated, names }, report);
  return { names, skeleton, ...(mirror && { mirror }) };
}

/** The points `names`, with all that `layouts` say of them. Twins on which they disagree cannot be told. */
function layoutOf(names: string[], layouts: readonly KeypointLayout[]): KeypointLayout {
  const places = new Map(names.map((name, point) => [name, point]));
  const lines = new Map<string, [number, number]>();
  const twins = names.map(() => new Set<number>());
  for (const layout of layouts) {
    const own = layout.names.map((name) => places.get(name) ?? -1);
    for (const [from, to] of layout.skeleton) {
      const line: [number, number] = [own[from], own[to]];
      if (!line.includes(-1)) lines.set(line.toSorted().join(), line);
    }
    for (const [point, twin] of layout.mirror?.entries() ?? []) twins[own[point]]?.add(own[twin]);
  }
  const isTold = twins.every((found) => found.size === 1 && !found.has(-1));
  return {
    names,
    skeleton: [...lines.values()],
    ...(isTold && { mirror: twins.flatMap((one) => [...one]) }),
  };
}

/** One layout for those of several classes or data sets, whose points match by name. `file` is for the error. */
export function joinLayouts(
  file: string,
  given: Iterable<KeypointLayout | undefined>,
): KeypointLayout | undefined {
  const layouts = [...given].filter((layout) => layout !== undefined);
  const names = [...new Set(layouts.flatMap((layout) => layout.names))];
  if (names.length > maxKeypoints) {
    throw new DetError(
      'bad-dataset',
      `${file}: its labels have ${names.length} different keypoints, and det takes at most ${maxKeypoints}. ` +
        'Give the same point the same name in every object.',
    );
  }
  return names.length > 0 ? layoutOf(names, layouts) : undefined;
}

/** A layout without some points. One whose twin stays is kept too. */
export function withoutPoints(layout: KeypointLayout, isDropped: (name: string) => boolean): KeypointLayout {
  const { names, mirror } = layout;
  const kept = names.filter((name, point) => !isDropped(name) || !isDropped(names[mirror?.[point] ?? point]));
  if (kept.length === names.length) return layout;
  const smaller = layoutOf(kept, [layout]);
  const twins = smaller.mirror ?? mirrorOf(kept);
  return { ...smaller, ...(twins && { mirror: twins }) };
}

/** The names of the points that occur, sorted as people count. */
export function pointNamesIn(
  images: readonly { objects: readonly Pick<LabelledObject, 'keypoints'>[] }[],
): string[] {
  const names = new Set<string>();
  for (const { objects } of images)
    for (const { keypoints = [] } of objects) for (const { name } of keypoints) names.add(name);
  return [...names].sort(new Intl.Collator('en', { numeric: true }).compare);
}
