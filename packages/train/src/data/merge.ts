import { resolve } from 'node:path';
import { DetError } from '@det/core';
import { mention } from '@det/core/wording';
import { withBackground } from './background.ts';
import { type Dataset, mapSamples, type Problem, type Sample, selectSplit } from './dataset.ts';
import { tidyName } from './fields.ts';
import { joinLayouts } from './keypoint-layouts.ts';
import { listExamples } from './problems.ts';
import { renameClasses, renumberClasses } from './select-classes.ts';
import { doubtfulSpellings } from './spellings.ts';
import { SPLIT_NAMES } from './split-names.ts';

/** A data set, and the path that the user gave for it. */
export interface Source {
  path: string;
  dataset: Dataset;
}

export interface Combining {
  /** New names for classes, by their names in the labels. Classes that end with one name become one. */
  renameClasses?: Readonly<Record<string, string>>;
  /** Folders or zips of photos with nothing to find in them, which join `train`. */
  background?: string | readonly string[];
}

function renameIn(sources: readonly Source[], given: Readonly<Record<string, string>>): Source[] {
  const names = new Map(Object.entries(given).map(([from, to]) => [tidyName(from), tidyName(to)]));
  const known = new Set(sources.flatMap(({ dataset }) => dataset.classes));
  for (const [from, to] of names) {
    if (known.has(from) && to) continue;
    const cause = to ? `the labels' classes are ${[...known].join(', ')}` : 'its new name is empty';
    throw new DetError('bad-option', `Cannot rename '${from}': ${cause}.`, { option: 'renameClasses' });
  }
  return sources.map(({ path, dataset }) => ({ path, dataset: renameClasses(dataset, names) }));
}

/** Whether two data sets share a value of `keyOf`: the first such value, with the two. */
function findShared(sources: readonly Source[], keyOf: (sample: Sample) => string) {
  const owners = new Map<string, Source>();
  for (const source of sources) {
    for (const key of selectSplit(source.dataset, 'all').map(keyOf)) {
      const owner = owners.get(key) ?? source;
      if (owner !== source) return { key, paths: [owner.path, source.path] };
      owners.set(key, source);
    }
  }
}

/** Two versions of one image's labels would contradict each other, and might lie in two splits. */
function refuseSharedFiles(sources: readonly Source[]): void {
  const shared = findShared(sources, ({ file }) => file);
  if (!shared) return;
  throw new DetError(
    'bad-dataset',
    `${shared.key}: both ${shared.paths.join(' and ')} label it. Give only the one with the labels to use, ` +
      `or name each one's own photos with ${mention('images')}.`,
  );
}

function lackingClasses({ path, dataset }: Source, classes: readonly string[]): Problem[] {
  const own = new Set(dataset.classes);
  const lacking = classes.filter((name) => !own.has(name)).map((name) => `"${name}"`);
  if (lacking.length === 0 || dataset.format === 'folders') return [];
  const message = `it has no class ${listExamples(lacking)}, so any such object in its photos counts as background`;
  return [{ file: resolve(path), message }];
}

function lackingPoints({ path, dataset }: Source, names: readonly string[] = []): Problem[] {
  const lacking = names.filter((name) => dataset.keypoints?.names.includes(name) === false);
  if (lacking.length === 0) return [];
  const message = `it has no keypoint ${listExamples(lacking.map((name) => `"${name}"`))}, so those count as not labelled in its photos`;
  return [{ file: resolve(path), message }];
}

function sumCounts(records: readonly Readonly<Record<string, number>>[]): Record<string, number> {
  const sums: Record<string, number> = {};
  for (const [key, count] of records.flatMap((record) => Object.entries(record)))
    sums[key] = (sums[key] ?? 0) + count;
  return sums;
}

/** Each image keeps its split, so a model that was trained on the whole can be scored on any part. */
function merge(sources: readonly Source[]): Dataset {
  refuseSharedFiles(sources);
  const datasets = sources.map(({ dataset }) => dataset);
  const classes = [...new Set(datasets.flatMap((dataset) => dataset.classes))];
  const classIds = new Map(classes.map((name, classId) => [name, classId]));
  const idsClash = findShared(sources, ({ id }) => String(id)) !== undefined;
  const parts = datasets.map((dataset, index) => {
    const places = dataset.classes.map((name) => classIds.get(name) as number);
    const absentClasses = classes.filter((name) => !dataset.classes.includes(name));
    return mapSamples(dataset, (sample) => ({
      ...renumberClasses(sample, places),
      ...(absentClasses.length > 0 && { absentClasses }),
      id: idsClash ? `${index + 1}/${sample.id}` : sample.id,
    }));
  });
  const splits = SPLIT_NAMES.map((name) => [name, parts.flatMap((part) => part[name] ?? [])] as const);
  const [{ format }] = datasets;
  const root = resolve(sources[0].path);
  const keypoints = joinLayouts(
    root,
    datasets.map((dataset) => dataset.keypoints),
  );
  return {
    format: datasets.every((dataset) => dataset.format === format) ? format : 'mixed',
    classes,
    ...(keypoints && { keypoints }),
    splits: Object.fromEntries(splits.filter(([, samples]) => samples.length > 0)),
    // Commands show only the first few problems, and these kinds change what a model learns.
    problems: [
      doubtfulSpellings(root, classes),
      sources.flatMap((source) => lackingClasses(source, classes)),
      sources.flatMap((source) => lackingPoints(source, keypoints?.names)),
      datasets.flatMap(({ problems }) => problems),
    ].flat(),
    seededSplit: datasets.every(({ seededSplit }) => seededSplit),
    loaded: { root, samples: datasets.flatMap(({ loaded }) => loaded?.samples ?? []) },
    unread: sumCounts(datasets.map(({ unread = {} }) => unread)),
  };
}

/** Renames the classes of data sets, makes them one, and adds the background photos. */
export async function combineDatasets(
  sources: readonly Source[],
  { renameClasses = {}, background = [] }: Combining,
): Promise<Dataset> {
  if (sources.length === 0)
    throw new DetError('bad-option', 'The list of data sets is empty. Give at least one path.');
  const renamed = renameIn(sources, renameClasses);
  const dataset = renamed.length === 1 ? renamed[0].dataset : merge(renamed);
  return background.length > 0 ? withBackground(dataset, [background].flat()) : dataset;
}
