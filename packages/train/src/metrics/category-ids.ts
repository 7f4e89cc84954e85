// Finds how a results file numbers its classes: tools differ, and the file does not say.
import { DetError, iouOf } from '@det/core';
import type { Dataset, Sample } from '../data/dataset.ts';
import { listExamples } from '../data/problems.ts';
import type { ScoredBox } from './metrics.ts';

/** A detection whose class is still the file's `category_id`. */
export interface Result extends Omit<ScoredBox, 'classId'> {
  category: string;
}

/** The class of each category id. */
type Ids = ReadonlyMap<string, number>;

/** Formats without category ids go by a class's index, or else by its name. */
function classesByIndexOrName(classes: readonly string[]): Ids {
  const ids = new Map(classes.map((_, classId) => [String(classId), classId]));
  for (const [classId, name] of classes.entries()) if (!ids.has(name)) ids.set(name, classId);
  return ids;
}

/** Gives a category another number, from its own and its place among them. */
type Renumbering = (id: number, place: number) => number;

const otherNumberings: Record<string, Renumbering> = {
  "are one higher than the data set's, as if counted from 1": (id) => id + 1,
  "are one lower than the data set's, as if counted from 0": (id) => id - 1,
  "count the data set's categories from 0": (_, place) => place,
  "count the data set's categories from 1": (_, place) => place + 1,
};

function renumber(own: Ids, renumbering: Renumbering): Ids {
  const numbered = [...own].filter(([id]) => /^\d+$/.test(id)).sort(([a], [b]) => Number(a) - Number(b));
  return new Map(numbered.map(([id, classId], place) => [String(renumbering(Number(id), place)), classId]));
}

/** An object's class, and the category of the best result that lies on it. */
interface Sighting {
  image: number;
  classId: number;
  category: string;
}

/** Enough objects to tell numberings apart, and few enough to take no time beside the scoring. */
const objectsCompared = 2000;

function findSightings(samples: readonly Sample[], results: readonly Result[][]): Sighting[] {
  const objects = samples.flatMap((sample, image) =>
    results[image].length > 0 ? sample.objects.map((object) => ({ image, object })) : [],
  );
  const step = Math.ceil(objects.length / objectsCompared);
  return objects
    .filter((_, index) => index % step === 0)
    .flatMap(({ image, object: { box, classId } }) => {
      const near = results[image].filter((result) => iouOf(result.box, box) >= 0.5);
      if (near.length === 0) return [];
      return {
        image,
        classId,
        category: near.reduce((best, next) => (next.score > best.score ? next : best)).category,
      };
    });
}

/**
 * For each of `samples`, the class of each category id of `results`. Those are the data set's own ids, unless another
 * numbering gives most objects that were found their class, and the own ids give few. `warn` then says so.
 */
export function classesOfCategories(
  file: string,
  { classes, categoryIds }: Dataset,
  samples: readonly Sample[],
  results: readonly Result[][],
  warn: (message: string) => void,
): Ids[] {
  const plainIds = classesByIndexOrName(classes);
  const own = samples.map(({ labelFile = '' }) => categoryIds?.get(labelFile) ?? plainIds);
  const sightings = findSightings(samples, results);
  const agreeing = (ids: Ids[]) =>
    sightings.filter(({ image, category, classId }) => ids[image].get(category) === classId);
  const findUnknown = (ids: Ids[]) =>
    results.findIndex((list, image) => list.some(({ category }) => !ids[image].has(category)));
  const agreed = new Set(agreeing(own));
  const unknownAt = findUnknown(own);
  const [best] = Object.entries(otherNumberings)
    .map(([description, renumbering]) => {
      const renumbered = new Map([...new Set(own)].map((ids) => [ids, renumber(ids, renumbering)]));
      const ids = own.map((each) => renumbered.get(each) as Ids);
      return { description, ids, right: agreeing(ids) };
    })
    .filter(({ ids, right }) => (unknownAt >= 0 || right.length > agreed.size) && findUnknown(ids) < 0)
    .sort((a, b) => b.right.length - a.right.length);
  if (best && 2 * best.right.length > sightings.length) {
    // Two numberings may share their first ids, which then speak for neither.
    const gained = best.right.filter((sighting) => !agreed.has(sighting));
    const lost = agreed.size - (best.right.length - gained.length);
    const evidence = `Read so, ${best.right.length} of ${sightings.length} boxes on objects have the right class, against ${agreed.size}.`;
    // A model may truly mistake one class for its neighbour, but not each of several.
    const isSystematic = unknownAt >= 0 || new Set(gained.map(({ classId }) => classId)).size > 1;
    if (isSystematic && gained.length > 4 * lost) {
      warn(`${file}: its category ids ${best.description}, and are scored as such. ${evidence}`);
      return best.ids;
    }
    if (unknownAt < 0)
      warn(
        `${file}: its category ids are scored as written, but perhaps they ${best.description}. ${evidence}`,
      );
  }
  if (unknownAt < 0) return own;
  const unknown = results[unknownAt].find(({ category }) => !own[unknownAt].has(category))?.category;
  throw new DetError(
    'bad-file',
    `${file}: the data set has no category with id ${unknown}. Use its own ids (${listExamples([...own[unknownAt].keys()])}).` +
      (best ? ` Perhaps the file's ids ${best.description}.` : ''),
  );
}
