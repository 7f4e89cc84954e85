import type { KeypointLayout } from '@det/models';
import type { Dataset, Sample } from './dataset.ts';

/** COCO's bounds, as the side in pixels of a square of the box's area. */
const SMALL_BELOW = 32;
const MEDIUM_BELOW = 96;

export interface ClassStatistics {
  name: string;
  /** By split. */
  objects: Record<string, number>;
  /** How many images show the class. */
  images: number;
  /** How many of its boxes are under 32², under 96², and at least 96² pixels. */
  small: number;
  medium: number;
  large: number;
  /** Pixels: the side of a square of the median box's area. Null for a class with no objects. */
  medianSide: number | null;
}

export interface KeypointStatistics {
  name: string;
  /** The point that it becomes in a mirror. Null where that cannot be told. */
  twin: string | null;
  /** How many objects have it labelled as each. */
  visible: number;
  hidden: number;
}

export interface Statistics {
  /** `background` counts images with no objects, `masks` objects with one, and `most` the fullest image's objects. */
  splits: Record<string, Record<'images' | 'objects' | 'background' | 'crowds' | 'masks' | 'most', number>>;
  classes: ClassStatistics[];
  /** Where the data set has any. */
  keypoints?: KeypointStatistics[];
}

function countKeypoints({ names, mirror }: KeypointLayout, samples: readonly Sample[]): KeypointStatistics[] {
  const counts = new Map(
    names.map((name, point) => [
      name,
      { name, twin: mirror ? names[mirror[point]] : null, visible: 0, hidden: 0 },
    ]),
  );
  for (const { keypoints = [] } of samples.flatMap(({ objects }) => objects)) {
    for (const { name, visibility } of keypoints) {
      const own = counts.get(name);
      if (own) own[visibility === 2 ? 'visible' : 'hidden']++;
    }
  }
  return [...counts.values()];
}

function countSplit(samples: readonly Sample[]): Statistics['splits'][string] {
  const counts = { images: samples.length, objects: 0, background: 0, crowds: 0, masks: 0, most: 0 };
  for (const { objects } of samples) {
    counts.objects += objects.length;
    counts.background += Number(objects.length === 0);
    counts.crowds += objects.filter(({ crowd }) => crowd).length;
    counts.masks += objects.filter(({ segmentation }) => segmentation).length;
    counts.most = Math.max(counts.most, objects.length);
  }
  return counts;
}

/** Counts by split, and the balance and the box sizes of the classes. */
export function describeDataset({
  classes,
  splits,
  keypoints,
}: Pick<Dataset, 'classes' | 'splits' | 'keypoints'>): Statistics {
  const named = Object.entries(splits);
  const tallies = classes.map((name) => ({
    name,
    objects: Object.fromEntries(named.map(([split]) => [split, 0])),
    images: 0,
    sides: [] as number[],
  }));
  for (const [split, samples] of named) {
    for (const { objects } of samples) {
      for (const classId of new Set(objects.map((object) => object.classId))) tallies[classId].images++;
      for (const { classId, box } of objects) {
        tallies[classId].objects[split]++;
        tallies[classId].sides.push(Math.sqrt((box.x2 - box.x1) * (box.y2 - box.y1)));
      }
    }
  }
  return {
    splits: Object.fromEntries(named.map(([split, samples]) => [split, countSplit(samples)])),
    classes: tallies.map(({ sides, ...tally }) => {
      const below = (limit: number) => sides.filter((side) => side < limit).length;
      const [small, notLarge] = [below(SMALL_BELOW), below(MEDIUM_BELOW)];
      const medianSide =
        Float64Array.from(sides)
          .sort()
          .at(sides.length >> 1) ?? null;
      return { ...tally, small, medium: notLarge - small, large: sides.length - notLarge, medianSide };
    }),
    ...(keypoints && { keypoints: countKeypoints(keypoints, Object.values(splits).flat()) }),
  };
}

/** Up to `count` images to look at: one of each class from the rarest up, then others from all over the data set. */
export function representativeSamples(samples: readonly Sample[], count: number): Sample[] {
  const showing: Sample[][] = [];
  for (const sample of samples) {
    for (const { classId } of sample.objects) {
      showing[classId] ??= [];
      showing[classId].push(sample);
    }
  }
  const byClass = showing.sort((a, b) => a.length - b.length).flatMap((list) => list[list.length >> 1]);
  const spread = Array.from({ length: count }, (_, index) => Math.floor((index * samples.length) / count));
  return [...new Set([...byClass, ...spread.flatMap((index) => samples[index] ?? [])])].slice(0, count);
}
