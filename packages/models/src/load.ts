import { readFile } from 'node:fs/promises';
import { engineOptionsSchema, functionSchema, parseOptions, readSafetensors } from '@det/core';
import { z } from 'zod';
import { findPreset, isModelName, type Preset } from './catalogue.ts';
import { classesSchema, readCheckpoint } from './checkpoint.ts';
import { Detector } from './detector.ts';
import type { Architecture } from './network.ts';
import { imagenetNormalisation, type Preprocessing, sizeSchema } from './preprocessing.ts';
import { assignWeights } from './weights/assign.ts';
import { torchvisionConvention } from './weights/torchvision.ts';

const schema = engineOptionsSchema.extend({
  /** The longer side of a resized image, in pixels. By default, what the weights were trained at. */
  size: sizeSchema.optional(),
  /** With an architecture's name: its torchvision `state_dict`, saved as safetensors. */
  weights: z.string().optional(),
  /** The classes' names, or a text file with one a line. */
  names: z.union([z.string(), classesSchema]).optional(),
  /** What built the network, for the checkpoint of a detector that you composed. */
  architecture: functionSchema<Architecture<never>>().optional(),
});

export type LoadOptions = z.input<typeof schema>;
type ResolvedOptions = z.output<typeof schema>;

const torchvisionPreprocessing: Preprocessing = {
  size: 1333,
  shorterSide: 800,
  antialias: false,
  ...imagenetNormalisation,
};

const withSize = (preprocessing: Preprocessing, size: number | undefined): Preprocessing =>
  size ? { ...preprocessing, size, shorterSide: undefined } : preprocessing;

async function resolveNames(names: ResolvedOptions['names'], stored: string[]): Promise<string[]> {
  const list =
    typeof names === 'string' ? (await readFile(names, 'utf8')).trim().split(/\s*\n\s*/) : (names ?? stored);
  const source = typeof names === 'string' ? names : 'names';
  if (list.length !== stored.length) {
    throw new Error(`${source} lists ${list.length} classes, but the model has ${stored.length}.`);
  }
  return parseOptions(z.object({ classes: classesSchema }), { classes: list }, source).classes;
}

async function fromCheckpoint(
  path: string,
  { size, weights, names, architecture, ...engine }: ResolvedOptions,
): Promise<Detector> {
  if (weights)
    throw new Error(`${path} holds its own weights. Leave out \`weights\`, or name an architecture.`);
  const checkpoint = await readCheckpoint(path);
  const { model, config, classes, preprocessing } = checkpoint.description;
  if (model === 'custom' && !architecture) {
    throw new Error(`${path} holds a composed detector. Load it with loadDetector(file, { architecture }).`);
  }
  const build = architecture ?? findPreset(model).architecture;
  const network = build(
    { classCount: classes.length, size: preprocessing.size, pretrained: true },
    config as never,
  );
  await assignWeights(network.variables(), checkpoint);
  return new Detector(
    network,
    { model, classes: await resolveNames(names, classes), preprocessing: withSize(preprocessing, size) },
    engine,
  );
}

async function fromTorchvision(
  preset: Preset,
  { size, weights, names, architecture: _, ...engine }: ResolvedOptions,
): Promise<Detector> {
  const { name, torchvision: layout } = preset;
  if (!weights) {
    throw new Error(
      `${name} is an architecture without trained weights. Train it with \`det train\` and pass the checkpoint, or give \`--weights FILE\`.`,
    );
  }
  const { tensors } = await readSafetensors(weights);
  const classCount = layout.classCount(tensors.get(layout.classBias)?.data.length ?? 0);
  if (!(Number.isInteger(classCount) && classCount > 0)) {
    throw new Error(`${weights} is not torchvision's ${name}: it has no usable ${layout.classBias}.`);
  }
  const preprocessing = withSize(torchvisionPreprocessing, size);
  const network = preset.architecture(
    { classCount, size: preprocessing.size, pretrained: true },
    { ...layout.config, ...preset.config },
  );
  await assignWeights(
    network.variables(),
    { path: weights, tensors },
    torchvisionConvention(network, layout),
  );
  const classes = await resolveNames(
    names,
    Array.from({ length: classCount }, (_, index) => String(index)),
  );
  return new Detector(network, { model: name, classes, preprocessing }, engine);
}

/**
 * A trained detector: from a checkpoint's path, or from an architecture's name with torchvision's `weights`.
 *
 * @example
 * const detector = await loadDetector('runs/pets/best.safetensors');
 * const { detections } = await detector.detect('photo.jpg');
 */
export async function loadDetector(source: string, options: LoadOptions = {}): Promise<Detector> {
  const resolved = parseOptions(schema, options, 'loadDetector');
  return isModelName(source)
    ? fromTorchvision(findPreset(source), resolved)
    : fromCheckpoint(source, resolved);
}
