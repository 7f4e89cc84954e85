import { DetError, parseOptions } from '@det/core';
import { functionSchema } from '@det/core/internal';
import { z } from 'zod';
import { findArchitecture } from '../detectors/catalogue.ts';
import { cspYolo } from '../detectors/csp-yolo/csp-yolo.ts';
import { keypointLayoutSchema } from '../fields/keypoint-layout.ts';
import { Detector } from '../inference/detector.ts';
import type { Architecture, LabelledImage, Network } from '../network/network.ts';
import { pointSources } from '../network/point-rows.ts';
import { enoughQueries, hasQueries } from '../network/queries.ts';
import { carryWeights } from '../weights/carry-weights.ts';
import { classesSchema } from '../weights/checkpoint.ts';

const schema = z.object({
  classes: classesSchema.readonly(),
  /** Other points, for a model that finds keypoints. */
  keypoints: keypointLayoutSchema.optional(),
  /** Decides the first weights of the classes that are new. */
  seed: z.int().default(0),
  /** The training images. RT-DETRv2 gets enough queries for the fullest. */
  samples: z.custom<readonly LabelledImage[]>(Array.isArray, 'an array').optional(),
  /** What built the network, for a detector that you composed. */
  architecture: functionSchema<Architecture<never>>().optional(),
});

export type ClassOptions = Omit<z.input<typeof schema>, 'classes'>;

function architectureOf({ name }: Detector): Architecture<never> {
  if (name !== 'custom') return findArchitecture(name);
  throw new DetError(
    'bad-option',
    'withClasses: a composed detector needs the `architecture` that built it.',
    { option: 'architecture' },
  );
}

/**
 * A copy of a trained detector for other classes, to fine-tune. All that does not depend on the classes is kept, and
 * so are the head's rows of each class and keypoint whose name stays. A tree of classes keeps every node, and new ones are roots.
 *
 * @example
 * const model = await withClasses(await loadDetector('runs/pets/best.safetensors'), data.classes);
 */
export async function withClasses(
  trained: Detector,
  classNames: readonly string[],
  options: ClassOptions = {},
): Promise<Detector> {
  const asked = parseOptions(schema, { ...options, classes: classNames }, 'withClasses');
  const architecture = asked.architecture ?? architectureOf(trained);
  const { model, config, preprocessing } = trained.description;
  const parents = config.parents as number[] | undefined;
  const isTree = parents?.some((parent) => parent >= 0);
  const classes = [...new Set([...(isTree ? trained.classes : []), ...asked.classes])];
  const { network: old } = trained;
  const queries = hasQueries(old) && old.hasFreeQueries && enoughQueries(old.config.queries, asked.samples);
  const keypoints = trained.keypoints && (asked.keypoints ?? trained.keypoints);
  const points = keypoints && pointSources(trained.keypoints?.names ?? [], keypoints.names);
  const hasNewPoints = points?.includes(-1);
  const isAnyNew = hasNewPoints || classes.some((name) => !trained.classes.includes(name));
  const build = (names: string[]): Network =>
    architecture({ classCount: names.length, classes: names, size: preprocessing.size, pretrained: true }, {
      ...config,
      ...(queries && { queries }),
      ...(keypoints && { keypoints }),
      ...(architecture === cspYolo && { start: isAnyNew ? 'new-classes' : 'same-classes' }),
      ...(parents && { parents: names.map((_, node) => parents[node] ?? -1) }),
    } as never);

  const network = build(classes).seed(asked.seed);
  await carryWeights(
    { variables: trained.network.variables(), classes: trained.classes },
    { variables: network.variables(), classes },
    build([...classes, '']).variables(),
    points,
  );
  const { licence, threshold, engine } = trained;
  const detector = new Detector(network, { model, classes, preprocessing, licence }, engine);
  detector.learntClasses = hasNewPoints ? [] : trained.learntClasses.filter((name) => classes.includes(name));
  if (detector.learntClasses.length > 0) detector.threshold = threshold;
  return detector;
}
