import { createHash } from 'node:crypto';
import { closeSync, openSync, readFileSync, readSync, statSync } from 'node:fs';
import { groupBy } from '@det/core/internal';
import type { Sample } from './dataset.ts';
import { fold, stemOf } from './files.ts';

/** Roboflow calls each copy of NAME.jpg NAME_jpg.rf.HASH, and adds to that when a copy is exported again. */
const ROBOFLOW_ENDING = /(_(jpe?g|png|bmp|webp|tiff?|avif|heic))*\.rf\.[0-9a-z]{6,}.*$/;
const VARIATION =
  '(?:aug(?:mented)?|[hv]?flip(?:ped)?(?:_?(?:h|v|lr|ud))?|mirror(?:ed)?|rot(?:ated?)?|blur(?:red)?|nois[ey]|bright(?:ness)?|dark|copy)';
/** What scripts and file managers put around a name: `a_aug3`, `a_flip_rot90`, `a - Copy (2)`, `aug_0_a`. */
const VARIED_NAME = new RegExp(
  `^(?:${VARIATION}(?:[_-]?\\d+)?[_-])?(.+?)(?:[ ._-]{1,3}${VARIATION}(?:[ _-]{0,2}\\(?\\d+\\)?)?){0,4}$`,
);
const HAS_VARIATION = new RegExp(VARIATION);

/** Label Studio puts this before the name of each upload. */
export const UPLOAD_HASH = /(?<=^|\/)[\da-f]{8}-(?=[^/]+$)/;
/** More names than this that start with one picture's are a series, as `cat_1` to `cat_500` beside `cat`. */
const MOST_COPIES = 32;

/** The images' stems, folded, as they were before any upload. */
function ownNames(samples: readonly Sample[]): string[] {
  const stems = samples.map(({ file }) => fold(stemOf(file)));
  const hashed = stems.filter((stem) => UPLOAD_HASH.test(stem));
  const areDates = 2 * hashed.filter((stem) => /^\d{8}/.test(stem)).length >= hashed.length;
  return areDates ? stems : stems.map((stem) => stem.replace(UPLOAD_HASH, ''));
}

/** The shortest name among `present` that `stem` continues after a separator. */
function shortestStart(stem: string, present: ReadonlySet<string>): string | undefined {
  for (const { index } of stem.matchAll(/[ ._(-]/g)) {
    if (present.has(stem.slice(0, index))) return stem.slice(0, index);
  }
}

/** For each image, the name of the picture that it is, or that its name says it was made from. */
export function sourceNames(samples: readonly Sample[]): string[] {
  const stems = ownNames(samples).map((stem) => stem.replace(ROBOFLOW_ENDING, ''));
  const present = new Set(stems);
  const names = stems.map((stem) => {
    const source = (HAS_VARIATION.test(stem) && VARIED_NAME.exec(stem)?.[1]) || stem;
    // `cat_dark_1` and `cat_dark_2` are two photos, unless there is a `cat`.
    return present.has(source) || /\d$/.test(source) ? source : stem;
  });
  const sources = new Map<string, string>();
  for (const [start, copies] of groupBy([...new Set(names)], (name) => shortestStart(name, present))) {
    if (start && copies.length <= MOST_COPIES) for (const copy of copies) sources.set(copy, start);
  }
  return names.map((name) => sources.get(name) ?? name);
}

/** The images that are named as variations of one picture, with that picture. Mere namesakes are no group. */
export function findVariations(samples: readonly Sample[]): Sample[][] {
  const names = sourceNames(samples);
  const stems = ownNames(samples);
  const varied = new Set(names.filter((name, index) => name !== stems[index]));
  return [...groupBy(samples, (_, index) => names[index])]
    .filter(([name, group]) => group.length > 1 && varied.has(name))
    .map(([, group]) => group);
}

const GLIMPSE_BYTES = 4096;

const digestOf = (bytes: Uint8Array): string => createHash('sha256').update(bytes).digest('base64');

function digestOfMiddle(file: string): string {
  const bytes = Buffer.alloc(GLIMPSE_BYTES);
  const descriptor = openSync(file, 'r');
  try {
    readSync(descriptor, bytes, { position: Math.floor(statSync(file).size / 2) });
    return digestOf(bytes);
  } finally {
    closeSync(descriptor);
  }
}

/** Ways to tell files apart, the cheapest first. */
const COMPARISONS: ((file: string) => unknown)[] = [
  (file) => statSync(file, { throwIfNoEntry: false })?.size ?? Symbol(),
  digestOfMiddle,
  (file) => digestOf(readFileSync(file)),
];

/**
 * The groups of images with the same bytes for which `matters` holds. Few files but copies are read whole, and one
 * that cannot be read is in no group.
 */
export function findIdentical<Image extends { file: string }>(
  images: readonly Image[],
  matters: (group: Image[]) => boolean,
): Image[][] {
  let groups = [[...images]];
  for (const keyOf of COMPARISONS) {
    const keyOrUnique = ({ file }: Image): unknown => {
      try {
        return keyOf(file);
      } catch {
        return Symbol();
      }
    };
    groups = groups
      .flatMap((group) => [...groupBy(group, keyOrUnique).values()])
      .filter((group) => group.length > 1 && matters(group));
  }
  return groups;
}
