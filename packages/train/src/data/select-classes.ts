import { DetError } from '@det/core';
import { type Dataset, mapSamples, type Sample, selectSplit } from './dataset.ts';
import { pointNamesIn, withoutPoints } from './keypoint-layouts.ts';

/** `places` gives each class's new index, or −1 to drop its objects. */
export function renumberClasses(sample: Sample, places: readonly number[]): Sample {
  const objects = sample.objects.flatMap((object) =>
    places[object.classId] < 0 ? [] : { ...object, classId: places[object.classId] },
  );
  return {
    ...sample,
    objects,
    ...(sample.imageClass !== undefined && { imageClass: places[sample.imageClass] }),
  };
}

/** The data set with other `classes`. `places` gives each of its own classes' index among them, or −1. */
function withClassList(dataset: Dataset, classes: string[], places: readonly number[]): Dataset {
  // An image that is labelled as a whole cannot be background.
  const splits = mapSamples(dataset, (sample) =>
    sample.imageClass !== undefined && places[sample.imageClass] < 0
      ? undefined
      : renumberClasses(sample, places),
  );
  // Saved detections keep the ids of the whole data set, which outside COCO are the classes' indices.
  const renumber = (ids: Iterable<[string, number]>) =>
    new Map(
      [...ids].flatMap(([id, classId]) => (places[classId] < 0 ? [] : [[id, places[classId]] as const])),
    );
  const byIndex = renumber(places.map((_, classId) => [String(classId), classId]));
  const categoryIds = new Map(
    Object.values(dataset.splits)
      .flat()
      .map(({ labelFile = '' }) => [labelFile, byIndex]),
  );
  for (const [labelFile, ids] of dataset.categoryIds ?? []) categoryIds.set(labelFile, renumber(ids));
  return { ...dataset, classes, splits, categoryIds };
}

/**
 * The data set with only these classes. Its images all stay, and other objects become background.
 *
 * @example
 * const whiteCells = selectClasses(await loadDataset('datasets/bccd'), ['WBC']);
 */
export function selectClasses(dataset: Dataset, names: readonly string[]): Dataset {
  const unknown = names.find((name) => !dataset.classes.includes(name));
  if (unknown !== undefined || names.length === 0) {
    const cause = unknown === undefined ? 'No class was named' : `The data set has no class '${unknown}'`;
    throw new DetError('bad-option', `${cause}. Choose among: ${dataset.classes.join(', ')}.`);
  }
  const classes = dataset.classes.filter((name) => names.includes(name));
  const places = dataset.classes.map((name) => classes.indexOf(name));
  const selected = withClassList(dataset, classes, places);
  if (!dataset.keypoints) return selected;
  // The points that only the other classes have go with them.
  const [before, after] = [dataset, selected].map((one) => new Set(pointNamesIn(selectSplit(one, 'all'))));
  const isDropped = (name: string): boolean => before.has(name) && !after.has(name);
  return { ...selected, keypoints: after.size > 0 ? withoutPoints(dataset.keypoints, isDropped) : undefined };
}

/** The data set with the `names` given for some of its classes. Classes that get one name become one. */
export function renameClasses(dataset: Dataset, names: ReadonlyMap<string, string>): Dataset {
  const renamed = dataset.classes.map((name) => names.get(name) ?? name);
  const classes = [...new Set(renamed)];
  if (classes.length === renamed.length) return { ...dataset, classes };
  const classIds = new Map(classes.map((name, classId) => [name, classId]));
  return withClassList(
    dataset,
    classes,
    renamed.map((name) => classIds.get(name) as number),
  );
}
