import { basename, sep } from 'node:path';
import { DetError, parseOptions } from '@det/core';
import { readLines, readText, syntaxError } from '@det/core/internal';
import { parse } from 'yaml';
import { z } from 'zod';
import { className } from '../fields.ts';
import { startMatches } from '../text.ts';
import { withExtension } from './survey.ts';
import { type Pose, poseKeys, readPose } from './yolo-keypoints.ts';

/** Classes that have no names are numbered, up to this many. */
const MOST_CLASSES = 100_000;

/** What a data.yaml or a Darknet .data file says, with paths as written. */
export interface Settings {
  file: string;
  names?: string[];
  namesFile?: string;
  /** The number of classes. */
  count?: number;
  base?: string;
  /** What its longer rows hold. */
  rows?: Pose | 'polygons';
  entries: [key: string, path: string][];
}

const paths = z.union([z.string(), z.array(z.string())]).nullish();

const dataYaml = z.looseObject({
  names: z.union([z.array(className), z.record(z.string(), className)]).optional(),
  nc: z.string().nullish(),
  path: z.string().nullish(),
  ...poseKeys.shape,
  task: z.unknown().optional(),
  train: paths,
  val: paths,
  valid: paths,
  validation: paths,
  test: paths,
});

function parseYaml(file: string, text: string): unknown {
  try {
    // The failsafe schema keeps a class named 007 or true as text.
    return parse(text, { schema: 'failsafe', merge: true, logLevel: 'error' }) ?? {};
  } catch (cause) {
    throw syntaxError(file, 'YAML', cause);
  }
}

async function readDataYaml(file: string): Promise<Settings> {
  const yaml = parseYaml(file, await readText(file));
  const { names: written, nc, path, task, ...others } = parseOptions(dataYaml, yaml, file);
  const { train, val, valid, validation, test } = others;
  const names =
    written &&
    Object.entries(written).map(([key, name], index) => {
      if (key === String(index)) return name;
      throw new DetError(
        'bad-dataset',
        `${file}: "names" has no class ${index}. Number the classes from 0 without gaps.`,
      );
    });
  const count = nc ? Number(nc) : undefined;
  if (nc && names && count !== names.length) {
    throw new DetError(
      'bad-dataset',
      `${file}: "nc" is ${nc}, but "names" has ${names.length}. Make them agree.`,
    );
  }
  if (!names && count !== undefined && !(Number.isInteger(count) && count > 0 && count <= MOST_CLASSES)) {
    throw new DetError(
      'bad-dataset',
      `${file}: "nc" is ${nc}, which is not a number of classes. Correct it, or list the "names".`,
    );
  }
  const entries = Object.entries({ train, val, valid, validation, test })
    .flatMap(([key, value]) => [value ?? []].flat().map((entry): [string, string] => [key, entry]))
    .filter(([, entry]) => !/^(|~|null)$/i.test(entry));
  const rows = readPose(file, others) ?? (task === 'segment' ? 'polygons' : undefined);
  return { file, names, count, base: path ?? undefined, rows, entries };
}

async function readDarknetData(file: string): Promise<Settings> {
  const entries = (await readLines(file)).flatMap(({ text }): Settings['entries'] => {
    const match = /^(\w+)\s*=\s*(["']?)(.+)\2$/.exec(text);
    return match ? [[match[1], match[3]]] : [];
  });
  return { file, entries, namesFile: entries.find(([key]) => key === 'names')?.[1] };
}

export const readSettings = (file: string): Promise<Settings> =>
  file.endsWith('.data') ? readDarknetData(file) : readDataYaml(file);

const HAS_NAMES = /\bnames["']?\s*[:=]/;
/** A model's YAML file has `nc` too. */
const HAS_COUNT = /^(?=.*\bnc["']?\s*:)(?!.*\bbackbone\s*:)/s;

/** The settings files among `documents`, by their distance from the root. */
export function findSettingsFiles(documents: readonly string[]): { file: string; distance: number }[] {
  return withExtension(documents, '.yaml', '.yml', '.data')
    .flatMap((file) => {
      const hasNames = startMatches(file, HAS_NAMES);
      if (!hasNames && !startMatches(file, HAS_COUNT)) return [];
      const kind = !hasNames ? 3 : basename(file) === 'data.yaml' ? 0 : file.endsWith('.data') ? 2 : 1;
      return { file, distance: 4 * file.split(sep).length + kind };
    })
    .sort((a, b) => a.distance - b.distance);
}
