import { parseOptions, readSafetensorsMetadata } from '@det/core';
import { engineOptionsSchema, functionSchema, readTensorNames } from '@det/core/internal';
import { z } from 'zod';
import {
  type ConfigOf,
  findPreset,
  isModelName,
  type ModelName,
  type Preset,
} from '../detectors/catalogue.ts';
import { darknet, darknetModel } from '../detectors/darknet/architecture.ts';
import { Detector } from '../inference/detector.ts';
import { withFixed } from '../network/fixed-options.ts';
import type { Architecture, LabelledImage, Network } from '../network/network.ts';
import { checkPath, pathSchema } from '../network/path-schema.ts';
import { preprocessingOf, sizeSchema } from '../network/preprocessing.ts';
import { classesSchema } from '../weights/checkpoint.ts';
import { namesSchema } from '../weights/class-names.ts';
import type { DownloadProgress } from '../weights/download.ts';
import { fetchBackbone, loadBackbone } from '../weights/imagenet.ts';
import { isCheckpointOf } from './checkpoint/importer.ts';
import { CfgFile, isDarknetCfg } from './darknet/cfg-file.ts';
import { startFromDarknet } from './darknet/stored-classes.ts';
import { readTree } from './darknet/tree-file.ts';
import { isDarknetWeights } from './darknet/weights.ts';
import { loadDetector } from './load.ts';
import { engineOf } from './options.ts';
import { findPretrained } from './published.ts';
import { withClasses } from './transfer.ts';

const defaultSize = 640;

const schema = engineOptionsSchema.extend({
  classes: classesSchema.readonly(),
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
  /** The training images, such as `data.splits.train`. YOLO fits its anchors to them, and DETR its queries. */
  samples: z.custom<readonly LabelledImage[]>(Array.isArray, 'an array').optional(),
  /** YOLO9000's hierarchy, as a Darknet `.tree` file. Its nodes become the model's classes, and must include `classes`. */
  tree: pathSchema.optional(),
  /** Names for the nodes of `tree`, or else for the classes of `weights`: a list, or a text file with one a line. */
  names: namesSchema.optional(),
  config: z.record(z.string(), z.unknown()).default({}),
  onDownload: functionSchema<(progress: DownloadProgress) => void>().optional(),
});

export type CreateOptions<Config = object> = Omit<z.input<typeof schema>, 'config'> & {
  /** The architecture's own options. */
  config?: Config;
};

type ResolvedOptions = z.output<typeof schema>;

/** What to build, and how it gets its first weights. */
interface Source extends Pick<Preset, 'name' | 'architecture' | 'config' | 'size'> {
  load(
    network: Network,
    options: Pick<ResolvedOptions, 'classes' | 'weights' | 'names' | 'onDownload'>,
    build: (classes: readonly string[]) => Network,
  ): Promise<void>;
}

const loadIntoBackbone: Source['load'] = async (network, { classes, weights, names, onDownload }, build) => {
  if (network.backbone.variables().size === 0) {
    if (weights)
      throw new Error(`This model has no backbone to load ${weights} into. Leave out \`weights\`.`);
    return;
  }
  if (weights && isDarknetWeights(weights))
    return startFromDarknet({ network, classes, weights, names }, build);
  const { backbone } = network.config as { backbone?: unknown };
  await loadBackbone(
    network.backbone,
    weights && weights !== 'imagenet' ? weights : await fetchBackbone(backbone, { onProgress: onDownload }),
    network.variables(),
  );
};

async function findSource(model: string | Architecture<never>): Promise<Source> {
  if (typeof model !== 'string')
    return { name: 'custom', architecture: model, config: {}, load: loadIntoBackbone };
  if (findPretrained(model) && !isModelName(model))
    throw new Error(
      `${model} starts only from its COCO weights. Leave out \`weights\`, or give its cfg as the model.`,
    );
  if (!isDarknetCfg(model)) return { ...findPreset(model), load: loadIntoBackbone };
  const file = await CfgFile.read(model);
  return {
    name: darknetModel,
    architecture: darknet,
    config: file.config,
    size: file.size,
    async load(network, { classes, weights, names }) {
      if (weights) return file.fineTune(network, classes, weights, names);
      throw new Error(
        `Give the weights that ${model} starts from with \`--weights FILE\`, or \`--weights none\`.`,
      );
    },
  };
}

/** The model's classes, with the options that put them in a tree. */
async function arrangeClasses({
  classes,
  tree,
  names,
  weights = '',
}: ResolvedOptions): Promise<{ classes: string[]; parents?: number[] }> {
  if (!tree && names && !isDarknetWeights(weights))
    throw new Error(
      "`names` (--names) is for the nodes of a `tree`, or for the classes of a whole detector's weights. A new model takes the data set's class names.",
    );
  if (!tree) return { classes: [...classes] };
  const nodes = await readTree(tree, names);
  const missing = classes.filter((name) => !nodes.classes.includes(name));
  if (missing.length === 0) return nodes;
  throw new Error(
    `${tree} has no node for ${missing.join(', ')}. Add a line for each, or rename the classes.`,
  );
}

/**
 * Whether `createDetector` starts this model from a whole trained detector, and not from a backbone: from COCO's
 * weights, or from this model's checkpoint, or another library's file of it.
 */
export async function startsTrained(name: string, weights?: string): Promise<boolean> {
  if (!weights) return findPretrained(name)?.startsTraining ?? false;
  if (weights === 'coco') return true;
  if (!isModelName(name) || ['imagenet', 'none'].includes(weights) || isDarknetWeights(weights)) return false;
  const preset = findPreset(name);
  // A checkpoint's header says all. Any other file has none, and reading its names reports what is wrong with it.
  const metadata = await readSafetensorsMetadata(weights).catch((): Record<string, string> => ({}));
  if (metadata.det) return isCheckpointOf({ path: weights, metadata }, preset);
  const layout = preset.torchvision ?? preset.transformers;
  return Boolean(layout && (await readTensorNames(weights)).includes(layout.classBias));
}

async function fineTuned(name: string, options: ResolvedOptions): Promise<Detector> {
  const { classes, seed, tree, samples, ...loading } = options;
  if (tree) throw new Error(`Trained weights for ${name} have no tree of classes. Leave out \`tree\`.`);
  return withClasses(await loadDetector(name, loading), classes, {
    seed,
    samples: 'queries' in loading.config ? undefined : samples,
  });
}

/**
 * A detector that is ready to train, from a model's name, a Darknet cfg or an architecture of your own.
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
  const { samples, weights, seed, config } = resolved;
  if (typeof model === 'string' && (await startsTrained(model, weights))) return fineTuned(model, resolved);
  const source = await findSource(model);
  const { classes, ...hierarchy } = await arrangeClasses(resolved);
  const size = resolved.size ?? source.size ?? defaultSize;
  const task = { classCount: classes.length, classes, samples, size, pretrained: weights !== 'none' };
  const own = withFixed(withFixed(config, hierarchy, 'The tree'), source.config, `The model ${source.name}`);
  const build = (names: readonly string[]): Network =>
    source.architecture({ ...task, classCount: names.length, classes: names }, own as never).seed(seed);
  const network = build(classes);
  const description = { model: source.name, classes, preprocessing: preprocessingOf(network, size) };
  const detector = new Detector(network, description, engineOf(resolved));
  if (task.pretrained) await source.load(network, { ...resolved, classes }, build);
  return detector;
}
