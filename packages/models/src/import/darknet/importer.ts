import { DetError } from '@det/core';
import { advice, mention } from '@det/core/wording';
import { isModelName } from '../../detectors/catalogue.ts';
import { darknet, darknetModel } from '../../detectors/darknet/architecture.ts';
import { Detector } from '../../inference/detector.ts';
import { preprocessingOf } from '../../network/preprocessing.ts';
import { resolveNames } from '../../weights/class-names.ts';
import { cocoClasses } from '../../weights/coco-classes.ts';
import { fetchWeights } from '../../weights/download.ts';
import type { WeightsSource } from '../../weights/sources.ts';
import type { Blueprint, Importer } from '../importer.ts';
import { engineOf, type ResolvedLoadOptions } from '../options.ts';
import type { PretrainedModel } from '../published.ts';
import { CfgFile } from './cfg-file.ts';
import { darknetModels } from './published.ts';
import { recogniseDarknetWeights } from './recognise.ts';
import { startFromDarknet } from './stored-classes.ts';
import { readTree } from './tree-file.ts';
import { assignPresent, isDarknetWeights, readDarknetWeights } from './weights.ts';

/** The detector of the cfg at `path`, with Darknet's `weights`. `published` is their entry in the table, if known. */
async function fromDarknet(
  path: string,
  options: ResolvedLoadOptions,
  published?: PretrainedModel,
): Promise<Detector> {
  const { size, weights, names } = options;
  const file = await CfgFile.read(path);
  if (!weights)
    throw new DetError(
      'bad-option',
      `${path} describes a network without its weights. Give them with ${mention('weights')}.`,
      { option: 'weights' },
    );
  const { classCount, heads } = file.description;
  const tree = file.findTree();
  const { classes, parents } = tree
    ? await readTree(tree, names)
    : { classes: await resolveNames(names, classCount), parents: undefined };
  if (classes.length !== classCount) {
    throw heads[0].error(`has ${classCount} classes, but ${tree} has ${classes.length} nodes.`, 'classes');
  }
  const task = { classCount, classes, size: size ?? file.size, pretrained: true };
  const network = darknet(task, { ...options.config, ...file.config, ...(parents && { parents }) });
  const preprocessing = preprocessingOf(network, task.size);
  await assignPresent(network, await readDarknetWeights(weights, network));
  const { threshold } = published ?? (await recogniseDarknetWeights(weights)) ?? {};
  return new Detector(network, { model: darknetModel, classes, preprocessing, threshold }, engineOf(options));
}

async function readBlueprint(path: string): Promise<Blueprint> {
  const file = await CfgFile.read(path);
  return {
    name: darknetModel,
    architecture: darknet,
    config: file.config,
    size: file.size,
    async start({ network, classes, weights, names }) {
      if (weights) return file.fineTune(network, classes, weights, names);
      throw new DetError(
        'bad-option',
        `Give the weights that ${path} starts from with ${mention('weights')}, or ${mention({ weights: 'none' })}.`,
        { option: 'weights' },
      );
    },
  };
}

const isCfg = (path: string): boolean => /\.cfg$/i.test(path);

export const darknetImporter: Importer = {
  modelFiles: { matches: isCfg, load: fromDarknet, readBlueprint },
  published: {
    models: darknetModels,
    async load(name, options) {
      const model = darknetModels[name];
      const cfg = await fetchWeights(model.description as WeightsSource, { onProgress: options.onDownload });
      return fromDarknet(cfg, { ...options, names: options.names ?? [...cocoClasses] }, model);
    },
  },
  startingWeights: { matches: isDarknetWeights, load: startFromDarknet },
  checkRoles(model, weights) {
    const isPublishedCfg = Object.hasOwn(darknetModels, model) && !isModelName(model);
    if (isCfg(model) || !(isPublishedCfg || [model, weights].some(isDarknetWeights))) return;
    throw new DetError(
      'bad-option',
      `Darknet's weights load with the cfg that they were trained with: ${advice('darknet-weights', '`loadDetector(CFG, { weights })`')}.`,
      { option: 'model' },
    );
  },
};
