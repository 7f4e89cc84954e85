import { darknet, darknetModel } from '../../detectors/darknet/architecture.ts';
import { Detector } from '../../inference/detector.ts';
import { preprocessingOf } from '../../network/preprocessing.ts';
import { resolveNames } from '../../weights/class-names.ts';
import { engineOf, type ResolvedLoadOptions } from '../options.ts';
import type { PretrainedModel } from '../published.ts';
import { CfgFile } from './cfg-file.ts';
import { recogniseDarknetWeights } from './recognise.ts';
import { readTree } from './tree-file.ts';
import { assignPresent, readDarknetWeights } from './weights.ts';

/** The detector of the cfg at `path`, with Darknet's `weights`. `published` is their entry in the table, if known. */
export async function fromDarknet(
  path: string,
  options: ResolvedLoadOptions,
  published?: PretrainedModel,
): Promise<Detector> {
  const { size, weights, names } = options;
  const file = await CfgFile.read(path);
  if (!weights)
    throw new Error(`${path} describes a network without its weights. Give them with \`--weights FILE\`.`);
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
