import { tidyName } from '../fields.ts';
import type { Labels, StatedImage } from './labels.ts';

/** Numbers class names as they turn up. */
export class ClassList {
  readonly names: string[] = [];
  readonly #ids = new Map<string, number>();

  idOf(written: string): number {
    let id = this.#ids.get(written);
    if (id === undefined) {
      const name = tidyName(written);
      id = this.#ids.get(name) ?? this.names.push(name) - 1;
      this.#ids.set(name, id).set(written, id);
    }
    return id;
  }

  /** For formats that list no classes: the names in sorted order. It renumbers the objects of `images` to match. */
  sorted(images: readonly StatedImage[]): string[] {
    const names = this.names.toSorted();
    const renumbered: number[] = [];
    for (const [classId, name] of names.entries()) renumbered[this.idOf(name)] = classId;
    for (const { objects } of images)
      for (const object of objects) object.classId = renumbered[object.classId];
    return names;
  }
}

/** The labels without those of the classes `names` that have no object. */
export function withoutEmptyClasses(labels: Labels, names: ReadonlySet<string | undefined>): Labels {
  const empty = new Set(labels.classes.flatMap((name, classId) => (names.has(name) ? classId : [])));
  if (empty.size === 0) return labels;
  const objects = labels.images.flatMap((image) => image.objects);
  for (const { classId } of objects) empty.delete(classId);
  const kept = new ClassList();
  const places = labels.classes.map((name, classId) => (empty.has(classId) ? -1 : kept.idOf(name)));
  for (const object of objects) object.classId = places[object.classId];
  const renumber = (ids: ReadonlyMap<string, number>) =>
    new Map(
      [...ids].flatMap(([id, classId]) => (empty.has(classId) ? [] : [[id, places[classId]] as const])),
    );
  const categoryIds =
    labels.categoryIds && new Map([...labels.categoryIds].map(([file, ids]) => [file, renumber(ids)]));
  return { ...labels, classes: kept.names, categoryIds };
}
