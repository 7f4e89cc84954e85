import { z } from 'zod';

/** The points that each object of a model or a data set has. */
export interface KeypointLayout {
  names: string[];
  /** The pairs of points that a drawing joins, counted from 0. */
  skeleton: [number, number][];
  /** The index of each point's twin in a mirror: its own for a point on the midline. Absent where that cannot be told. */
  mirror?: number[];
}

/** Above the 133 points of whole-body sets and the 478 of face meshes. */
export const maxKeypoints = 512;

const index = z.int().min(0);

export const skeletonSchema = z.array(z.tuple([index, index]));

export const keypointLayoutSchema: z.ZodType<KeypointLayout, KeypointLayout> = z
  .object({
    names: z.array(z.string()).min(1).max(maxKeypoints),
    skeleton: skeletonSchema,
    mirror: z.array(index).optional(),
  })
  .refine(({ names }) => new Set(names).size === names.length, 'names that differ')
  .refine(
    ({ names, skeleton }) => skeleton.flat().every((point) => point < names.length),
    'a skeleton that joins its own points, counted from 0',
  )
  .refine(
    ({ names, mirror }) =>
      !mirror || (mirror.length === names.length && mirror.every((twin, point) => mirror[twin] === point)),
    'a mirror that gives each point its twin, counted from 0',
  );

const otherSide = new Map([
  ['left', 'right'],
  ['right', 'left'],
  ['l', 'r'],
  ['r', 'l'],
]);

/** 'LShoulder', 'l_shoulder' and 'L shoulder' are all ['l', 'shoulder']. 'leftear' is ['left', 'ear']. */
const wordsOf = (name: string): string[] =>
  name
    .replace(/(?<=\p{Ll})(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll})|(?<=\p{L})(?=\d)|(?<=\d)(?=\p{L})/gu, ' ')
    .toLowerCase()
    .replace(/left|(?<!\b(?:up|b))right/g, ' $& ')
    .split(/[^\p{L}\d]+/u)
    .filter(Boolean);

/**
 * Each point's twin in a mirror, from names such as `left_ear`, `leftEar`, `LEar`, `l_ear` and `ear-L`. It is undefined
 * if a side lacks its twin, or if no name has a side: numbered corners swap in a mirror too, and no name says how.
 */
export function mirrorOf(names: readonly string[]): number[] | undefined {
  const words = names.map(wordsOf);
  const points = new Map(words.map((name, point) => [name.join(' '), point]));
  const twins = words.map(
    (name) => points.get(name.map((word) => otherSide.get(word) ?? word).join(' ')) ?? -1,
  );
  const isPaired = twins.every((twin, point) => twins[twin] === point);
  return isPaired && twins.some((twin, point) => twin !== point) ? twins : undefined;
}

const bothSides = (part: string): string[] => [`left_${part}`, `right_${part}`];
const cocoNames = [
  'nose',
  ...['eye', 'ear', 'shoulder', 'elbow', 'wrist', 'hip', 'knee', 'ankle'].flatMap(bothSides),
];

/** The 17 points of a person in COCO. */
export const cocoKeypoints: KeypointLayout = {
  names: cocoNames,
  // biome-ignore format: a table
  skeleton: [
    [15, 13], [13, 11], [16, 14], [14, 12], [11, 12], [5, 11], [6, 12], [5, 6], [5, 7], [6, 8],
    [7, 9], [8, 10], [1, 2], [0, 1], [0, 2], [1, 3], [2, 4], [3, 5], [4, 6],
  ],
  mirror: mirrorOf(cocoNames),
};

/** For a file that tells only how many points it has. */
export const numberedKeypoints = (count: number): KeypointLayout => ({
  names: Array.from({ length: count }, (_, point) => String(point)),
  skeleton: [],
});

export const isNumbered = (names: readonly string[]): boolean => names.every((name) => /^\d+$/.test(name));

const cocoSigmas = [
  0.026,
  ...[0.025, 0.035, 0.079, 0.072, 0.062, 0.107, 0.087, 0.089].flatMap((each) => [each, each]),
];
const otherSigma = 0.05;

/** A point's name without its case and separators, so that `left_eye` is `Left-Eye`. */
export const plainName = (name: string): string => name.toLowerCase().replace(/[\s_-]/g, '');

/**
 * The constants of object keypoint similarity (OKS): COCO's for its 17 points, and one default for any others. An
 * animal's `nose` is not a person's, so COCO's hold only where all of its points are.
 */
export function oksSigmas({ names }: Pick<KeypointLayout, 'names'>): number[] {
  const [own, people] = [names, cocoNames].map((list) => list.map(plainName));
  const isPerson = people.every((name) => own.includes(name));
  return own.map((name) => (isPerson && cocoSigmas[people.indexOf(name)]) || otherSigma);
}
