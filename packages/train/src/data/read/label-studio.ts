import { unescape as decodeUrl } from 'node:querystring';
import { DetError } from '@det/core';
import { groupBy, isImageName } from '@det/core/internal';
import { z } from 'zod';
import { UPLOAD_HASH } from '../copies.ts';
import { jsonClassName, jsonNumber } from '../fields.ts';
import type { ClassList } from './class-list.ts';
import { imageListFormat, type ListEntry } from './image-list.ts';
import { regionGeometry, regionValue } from './label-studio-regions.ts';
import type { StatedObject } from './labels.ts';

const result = z.object({
  /** A region whose shape and class come from two tools has a result for each, with one id. */
  id: z.unknown().optional(),
  type: z.string().optional(),
  original_width: jsonNumber.nullish(),
  original_height: jsonNumber.nullish(),
  value: regionValue.optional(),
});

const annotations = z
  .array(
    z.object({
      result: z.array(result),
      was_cancelled: z.boolean().nullish(),
      ground_truth: z.boolean().nullish(),
    }),
  )
  .nullish();

const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null;

/** The JSON-MIN export puts a task's data and its regions' values side by side. */
function expandMinimal(entry: unknown): unknown {
  if (!isRecord(entry) || 'data' in entry) return entry;
  const values = Object.values(entry)
    .flat()
    .filter((value) => isRecord(value) && 'original_width' in value) as object[];
  const isAnnotated = values.length > 0 || entry.annotation_id;
  const results = values.map((value) => ({ ...value, id: undefined, value }));
  return { data: entry, annotations: isAnnotated ? [{ result: results }] : [] };
}

/** The first versions call annotations completions. */
const task = z.preprocess(
  expandMinimal,
  z.object({ data: z.record(z.string(), z.unknown()), annotations, completions: annotations }),
);

/** The path in the address of an image, which may be an upload, a local file or in a cloud's storage. */
const pathOf = (address: string): string =>
  decodeUrl(/^[^?]*\/local-files\/?\?d=([^&]*)/.exec(address)?.[1] ?? address.replace(/\?.*/s, ''));

const classNames = z.array(jsonClassName);

function readRegion(
  results: z.output<typeof result>[],
  classes: ClassList,
  report: (message: string) => void,
): Omit<StatedObject, 'position'> | undefined {
  const [{ type, value = {}, original_width: width, original_height: height }] = results;
  const geometry = regionGeometry(value, width && height ? { width, height } : undefined, report);
  const [name, ...others] = results
    .flatMap((part) => Object.entries(part.value ?? {}))
    .flatMap(([key, names]) => (key.endsWith('labels') && classNames.safeParse(names).data) || []);
  if (!geometry || !name) {
    report(
      `this ${type ? `"${type}"` : 'region'} ${geometry ? 'has no class' : 'outlines no region'}, so it is dropped`,
    );
    return undefined;
  }
  if (others.some((other) => other !== name)) report(`it has several classes, of which "${name}" is taken`);
  return { classId: classes.idOf(name), ...geometry };
}

function readTask(
  { data, annotations, completions }: z.output<typeof task>,
  classes: ClassList,
  report: (message: string) => void,
): ListEntry | undefined {
  const paths = Object.values(data).flatMap((value) => (typeof value === 'string' ? pathOf(value) : []));
  const images = typeof data.image === 'string' ? [pathOf(data.image)] : paths.filter(isImageName);
  const [name] = images;
  if (images.length !== 1)
    throw new DetError('bad-dataset', `expected one image in each task's "data" but found ${images.length}.`);
  const finished = (annotations ?? completions ?? []).filter(({ was_cancelled }) => !was_cancelled);
  const chosen = finished.find(({ ground_truth }) => ground_truth) ?? finished.at(-1);
  if (!chosen) {
    report(`${name} was skipped or has no annotation, so it is left out`);
    return undefined;
  }
  if (finished.length > 1 && !chosen.ground_truth) {
    report(`${name} has ${finished.length} annotations, of which the last is taken`);
  }
  // A relation between regions has no value.
  const results = chosen.result.filter(({ value }) => value);
  const objects = [...groupBy(results, (part) => part.id ?? part).values()].flatMap((parts, index) => {
    const position = `${index + 1} of ${name}`;
    try {
      const region = readRegion(parts, classes, (message) => report(`region ${position}: ${message}`));
      return region ? { ...region, position } : [];
    } catch (cause) {
      throw new DetError(
        'bad-dataset',
        `region ${position}: ${(cause as Error).message}. Export the labels again.`,
        { cause },
      );
    }
  });
  // An upload's name gains eight random characters.
  const otherName = name.replace(UPLOAD_HASH, '');
  const sized = results.find(({ original_width }) => original_width);
  return { name, otherName, width: sized?.original_width ?? 0, height: sized?.original_height ?? 0, objects };
}

/** Label Studio's own JSON and JSON-MIN: a list of tasks. Predictions are not labels, and are not read. */
export const labelStudio = imageListFormat({
  description: 'Label Studio (a .json list of tasks)',
  position: 'region',
  units: 'fractions',
  start: /^\s*\[\s*\{(?=.*"(original_width|annotation_id|was_cancelled|from_name|total_annotations)"\s*:)/s,
  entry: task,
  readEntry: readTask,
});
