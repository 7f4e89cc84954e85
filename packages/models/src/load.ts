import { engineOptionsSchema, functionSchema, parseOptions, readSafetensors } from '@det/core';
import { z } from 'zod';
import { findPreset, isModelName, type Preset } from './catalogue.ts';
import { readCheckpoint } from './checkpoint.ts';
import { namesSchema, resolveNames } from './class-names.ts';
import { darknet, darknetModel } from './darknet/architecture.ts';
import { CfgFile, isDarknetCfg } from './darknet/cfg-file.ts';
import { readTree } from './darknet/tree-file.ts';
import { assignPresent, isDarknetWeights, readDarknetWeights } from './darknet/weights.ts';
import { Detector } from './detector.ts';
import type { Architecture, Network } from './network.ts';
import { type Preprocessing, preprocessingOf, sizeSchema } from './preprocessing.ts';
import { assignWeights } from './weights/assign.ts';
import { torchvisionConvention } from './weights/torchvision.ts';

const schema = engineOptionsSchema.extend({
  /** The longer side of a resized image, in pixels. By default, what the weights were trained at. */
  size: sizeSchema.optional(),
  /** With an architecture's name: its torchvision `state_dict`, saved as safetensors. With a cfg: Darknet's file. */
  weights: z.string().optional(),
  /** The classes' names, or a text file with one a line. */
  names: namesSchema.optional(),
  /** What built the network, for the checkpoint of a detector that you composed. */
  architecture: functionSchema<Architecture<never>>().optional(),
});

export type LoadOptions = z.input<typeof schema>;
type ResolvedOptions = z.output<typeof schema>;

/** How torchvision resizes for the detectors that have no size of their own. */
const torchvisionSides = { size: 1333, shorterSide: 800 };

function checkFixedSize({ fixedSize }: Network, own: number, asked: number): void {
  if (fixedSize && asked !== own) throw new Error(`This model takes only the size ${own}, not ${asked}.`);
}

/** Stored preprocessing at another size. */
function withSize(network: Network, preprocessing: Preprocessing, size: number | undefined): Preprocessing {
  if (!size || (size === preprocessing.size && !preprocessing.shorterSide)) return preprocessing;
  checkFixedSize(network, preprocessing.size, size);
  return { ...preprocessing, size: preprocessingOf(network, size).size, shorterSide: undefined };
}

async function fromCheckpoint(
  path: string,
  { size, weights, names, architecture, ...engine }: ResolvedOptions,
): Promise<Detector> {
  if (weights)
    throw new Error(`${path} holds its own weights. Leave out \`weights\`, or name an architecture.`);
  const checkpoint = await readCheckpoint(path);
  const { model, config, classes, preprocessing, threshold } = checkpoint.description;
  if (model === 'custom' && !architecture) {
    throw new Error(`${path} holds a composed detector. Load it with loadDetector(file, { architecture }).`);
  }
  const build = architecture ?? (model === darknetModel ? darknet : findPreset(model).architecture);
  const buildFor = (side: number): Network =>
    build({ classCount: classes.length, classes, size: side, pretrained: true }, config as never);
  const stored = buildFor(preprocessing.size);
  const resized = withSize(stored, preprocessing, size);
  // A checkpoint saved from here will be built for the new size, and must give this same network.
  const network = resized.size === preprocessing.size ? stored : buildFor(resized.size);
  await assignWeights(network.variables(), checkpoint);
  const description = {
    model,
    classes: await resolveNames(names, classes),
    preprocessing: resized,
    threshold,
  };
  return new Detector(network, description, engine);
}

async function fromTorchvision(
  preset: Preset,
  { size, weights, names, architecture: _, ...engine }: ResolvedOptions,
): Promise<Detector> {
  const { name, torchvision: layout } = preset;
  if (!weights || !layout) {
    const other = layout ? ", or give torchvision's weights with `--weights FILE`" : '';
    throw new Error(
      `${name} is an architecture without trained weights. Train it with \`det train\` and pass the checkpoint${other}.`,
    );
  }
  const { tensors } = await readSafetensors(weights);
  const classCount = layout.classCount(tensors.get(layout.classBias)?.data.length ?? 0);
  if (!(Number.isInteger(classCount) && classCount > 0)) {
    throw new Error(`${weights} is not torchvision's ${name}: it has no usable ${layout.classBias}.`);
  }
  const classes = await resolveNames(names, classCount);
  const task = { classCount, classes, size: size ?? preset.size ?? torchvisionSides.size, pretrained: true };
  const config = { ...layout.config, ...layout.configOf?.(tensors), ...preset.config };
  const network = preset.architecture(task, config as never);
  checkFixedSize(network, preset.size ?? task.size, task.size);
  await assignWeights(
    network.variables(),
    { path: weights, tensors },
    torchvisionConvention(network, layout),
  );
  const sides = size || preset.size ? {} : torchvisionSides;
  const preprocessing = {
    ...preprocessingOf(network, task.size),
    ...sides,
    antialias: false,
    ...layout.normalisation,
  };
  return new Detector(network, { model: name, classes, preprocessing }, engine);
}

async function fromDarknet(
  path: string,
  { size, weights, names, architecture: _, ...engine }: ResolvedOptions,
): Promise<Detector> {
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
  const network = darknet(task, { ...file.config, ...(parents && { parents }) });
  const preprocessing = preprocessingOf(network, task.size);
  await assignPresent(network, await readDarknetWeights(weights, network));
  return new Detector(network, { model: darknetModel, classes, preprocessing }, engine);
}

/**
 * A trained detector: from a checkpoint's path, from a Darknet cfg with its `weights` and `names`, or from
 * an architecture's name with torchvision's `weights`.
 *
 * @example
 * const detector = await loadDetector('runs/pets/best.safetensors');
 * const { detections } = await detector.detect('photo.jpg');
 */
export async function loadDetector(source: string, options: LoadOptions = {}): Promise<Detector> {
  const resolved = parseOptions(schema, options, 'loadDetector');
  if (resolved.architecture && (isDarknetCfg(source) || isModelName(source)))
    throw new Error(
      `${source} has its own architecture. \`architecture\` is for a composed detector's checkpoint.`,
    );
  if (isDarknetCfg(source)) return fromDarknet(source, resolved);
  if ([source, resolved.weights ?? ''].some(isDarknetWeights)) {
    throw new Error(
      "Darknet's weights load with the cfg that they were trained with: `--model CFG --weights FILE`.",
    );
  }
  return isModelName(source)
    ? fromTorchvision(findPreset(source), resolved)
    : fromCheckpoint(source, resolved);
}
