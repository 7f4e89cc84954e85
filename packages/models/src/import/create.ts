import { existsSync } from 'node:fs';
import { DetError, parseOptions } from '@det/core';
import { engineOptionsSchema, functionSchema } from '@det/core/internal';
import { advice } from '@det/core/wording';
import { z } from 'zod';
import type { ConfigOf, ModelName } from '../detectors/catalogue.ts';
import { unknownModel } from '../detectors/catalogue.ts';
import { keypointLayoutSchema } from '../fields/keypoint-layout.ts';
import { Detector } from '../inference/detector.ts';
import { withFixed } from '../network/fixed-options.ts';
import type { Architecture, LabelledImage, Network } from '../network/network.ts';
import { checkPath, pathSchema } from '../network/path-schema.ts';
import { preprocessingOf, sizeSchema } from '../network/preprocessing.ts';
import { classesSchema } from '../weights/checkpoint.ts';
import { namesSchema } from '../weights/class-names.ts';
import type { DownloadProgress } from '../weights/download.ts';
import { fetchBackbone, imagenetLicence, loadBackbone } from '../weights/imagenet.ts';
import { storedLicence } from '../weights/licence.ts';
import { readTree } from './darknet/tree-file.ts';
import { fitSize, imagesIn } from './fit-size.ts';
import type { Blueprint, Start } from './importer.ts';
import { findStartingWeights } from './importers.ts';
import { loadSource } from './load.ts';
import { engineOf } from './options.ts';
import { type ModelSource, resolveSource } from './source.ts';
import { withClasses } from './transfer.ts';

const schema = engineOptionsSchema.extend({
  /** The class names. */
  classes: classesSchema.readonly(),
  /** The objects' points, for a model that finds keypoints. Other models pass over it. */
  keypoints: keypointLayoutSchema.optional(),
  /** The longer side of a resized image, in pixels. By default, the model's own. */
  size: sizeSchema.optional(),
  /**
   * The backbone's weights: 'imagenet', 'none', a classifier's file, a checkpoint or Darknet's file. Or the whole
   * network's: 'coco', a checkpoint or another library's file of this very model or, with a cfg, Darknet's.
   * By default ImageNet's are downloaded, and COCO's for a model that has no useful start without them.
   */
  weights: pathSchema.optional(),
  /** Decides the weights that are not loaded. */
  seed: z.int().default(0),
  /** The training images, such as `data.splits.train`. YOLO fits its anchors to them, DETR its queries and GFL its size. */
  samples: z.custom<readonly LabelledImage[]>(Array.isArray, 'an array').optional(),
  /** How long it will train. With time to spare, GFL takes a larger size for the small objects of `samples`. */
  minutes: z.number().positive().optional(),
  /** YOLO9000's hierarchy, as a Darknet `.tree` file. Its nodes become the model's classes, and must include `classes`. */
  tree: pathSchema.optional(),
  /** Names for the nodes of `tree`, or else for the classes of `weights`: a list, or a text file with one a line. */
  names: namesSchema.optional(),
  config: z.record(z.string(), z.unknown()).default({}),
  /** Receives `{ name, received, total }` of each download. */
  onDownload: functionSchema<(progress: DownloadProgress) => void>().optional(),
});

export type CreateOptions<Config = object> = Omit<z.input<typeof schema>, 'config'> & {
  /** The architecture's own options. Those that the name fixes, such as `backbone`, cannot change. */
  config?: Config;
};

type ResolvedOptions = z.output<typeof schema>;

/** The default start of training: trained weights for the backbone. */
async function startBackbone(
  start: Omit<Start, 'weights'>,
  { weights, onDownload }: ResolvedOptions,
): Promise<void> {
  const { network } = start;
  if (network.backbone.variables().size === 0) {
    if (weights)
      throw new DetError(
        'bad-option',
        `This model has no backbone to load ${weights} into. Leave out \`weights\`.`,
        { option: 'weights' },
      );
    return;
  }
  const starting = findStartingWeights(weights);
  if (weights && starting) return starting.load({ ...start, weights });
  const { backbone } = network.config as { backbone?: unknown };
  await loadBackbone(
    network.backbone,
    weights && weights !== 'imagenet' ? weights : await fetchBackbone(backbone, { onProgress: onDownload }),
    network.variables(),
  );
}

/** The model's classes, with the options that put them in a tree. */
async function arrangeClasses({
  classes,
  tree,
  names,
  weights,
}: ResolvedOptions): Promise<{ classes: string[]; parents?: number[] }> {
  if (!tree && names && !findStartingWeights(weights))
    throw new DetError(
      'bad-option',
      `${advice('names', '`names`')} is for the nodes of a \`tree\`, or for the classes of a whole detector's weights. A new model takes the data set's class names.`,
      { option: 'names' },
    );
  if (!tree) return { classes: [...classes] };
  const nodes = await readTree(tree, names);
  const missing = classes.filter((name) => !nodes.classes.includes(name));
  if (missing.length === 0) return nodes;
  throw new DetError(
    'bad-option',
    `${tree} has no node for ${missing.join(', ')}. Add a line for each, or rename the classes.`,
    { option: 'tree' },
  );
}

async function fineTuned(name: string, source: ModelSource, options: ResolvedOptions): Promise<Detector> {
  const { classes, keypoints, seed, tree, samples, minutes: _, ...loading } = options;
  if (tree)
    throw new DetError(
      'bad-option',
      `Trained weights for ${name} have no tree of classes. Leave out \`tree\`.`,
      { option: 'tree' },
    );
  return withClasses(await loadSource(source, loading), classes, {
    seed,
    keypoints,
    samples: 'queries' in loading.config ? undefined : samples,
  });
}

async function buildDetector(blueprint: Blueprint, options: ResolvedOptions): Promise<Detector> {
  const { samples, minutes, keypoints, weights, names, seed, config } = options;
  const { classes, ...hierarchy } = await arrangeClasses(options);
  const size =
    options.size ?? fitSize(blueprint, samples, minutes && imagesIn(minutes, blueprint, engineOf(options)));
  const task = {
    classCount: classes.length,
    classes,
    samples,
    keypoints,
    size,
    pretrained: weights !== 'none',
  };
  const own = withFixed(
    withFixed(config, hierarchy, 'The tree'),
    blueprint.config,
    `The model ${blueprint.name}`,
  );
  const build = (classNames: readonly string[]): Network =>
    blueprint
      .architecture({ ...task, classCount: classNames.length, classes: classNames }, own as never)
      .seed(seed);
  const network = build(classes);
  const description = { model: blueprint.name, classes, preprocessing: preprocessingOf(network, size) };
  const detector = new Detector(network, description, engineOf(options));
  const start = { network, classes, weights, names, build };
  if (!task.pretrained) return detector;
  await (blueprint.start ? blueprint.start(start) : startBackbone(start, options));
  detector.licence =
    weights && weights !== 'imagenet'
      ? await storedLicence(weights)
      : imagenetLicence((network.config as { backbone?: unknown }).backbone);
  return detector;
}

/**
 * A detector that is ready to train, from a model's name, a Darknet cfg, a trained detector's file or an architecture of
 * your own.
 *
 * @example
 * const model = await createDetector('retinanet-resnet18-fpn', { classes: ['cat', 'dog'], size: 416 });
 */
export function createDetector<Name extends ModelName>(
  name: Name,
  options: CreateOptions<ConfigOf<Name>>,
): Promise<Detector>;
export function createDetector<Config>(
  architecture: Architecture<Config>,
  options: CreateOptions<Config>,
): Promise<Detector>;
export function createDetector(name: string, options: CreateOptions): Promise<Detector>;
export async function createDetector(
  model: string | Architecture<never>,
  options: CreateOptions<unknown>,
): Promise<Detector> {
  if (typeof model !== 'function') checkPath(model, 'createDetector');
  const resolved = parseOptions(schema, options, 'createDetector');
  if (typeof model !== 'string')
    return buildDetector({ name: 'custom', architecture: model, config: {} }, resolved);
  const source = await resolveSource(model, resolved.weights, 'train');
  if (source.kind === 'file' && !existsSync(model)) throw unknownModel(model);
  return source.kind === 'untrained'
    ? buildDetector(source.blueprint, resolved)
    : fineTuned(model, source, resolved);
}
