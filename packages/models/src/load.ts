import { readFile } from 'node:fs/promises';
import { engineOptionsSchema, functionSchema, parseOptions, readSafetensors } from '@det/core';
import { z } from 'zod';
import { findPreset, isModelName, type Preset } from './catalogue.ts';
import { classesSchema, readCheckpoint } from './checkpoint.ts';
import { Detector } from './detector.ts';
import type { Architecture, Network } from './network.ts';
import { type Preprocessing, preprocessingOf, sizeSchema } from './preprocessing.ts';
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

/** How torchvision resizes for the detectors that have no size of their own. */
const torchvisionSides = { size: 1333, shorterSide: 800 };

async function resolveNames(names: ResolvedOptions['names'], stored: string[]): Promise<string[]> {
  const list =
    typeof names === 'string' ? (await readFile(names, 'utf8')).trim().split(/\s*\n\s*/) : (names ?? stored);
  const source = typeof names === 'string' ? names : 'names';
  if (list.length !== stored.length) {
    throw new Error(`${source} lists ${list.length} classes, but the model has ${stored.length}.`);
  }
  return parseOptions(z.object({ classes: classesSchema }), { classes: list }, source).classes;
}

/** Stored preprocessing at another size. */
function withSize(network: Network, preprocessing: Preprocessing, size: number | undefined): Preprocessing {
  if (!size || (size === preprocessing.size && !preprocessing.shorterSide)) return preprocessing;
  if (network.fixedSize)
    throw new Error(`This model takes only the size ${preprocessing.size}, not ${size}.`);
  return { ...preprocessing, size: preprocessingOf(network, size).size, shorterSide: undefined };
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
    { classCount: classes.length, classes, size: preprocessing.size, pretrained: true },
    config as never,
  );
  await assignWeights(network.variables(), checkpoint);
  return new Detector(
    network,
    {
      model,
      classes: await resolveNames(names, classes),
      preprocessing: withSize(network, preprocessing, size),
    },
    engine,
  );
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
  const classes = await resolveNames(
    names,
    Array.from({ length: classCount }, (_, index) => String(index)),
  );
  const task = { classCount, classes, size: size ?? preset.size ?? torchvisionSides.size, pretrained: true };
  const network = preset.architecture(task, { ...layout.config, ...preset.config } as never);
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
