// Reads the two JSON files that the transformers library saves beside a model's weights.
import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { DetError, parseOptions } from '@det/core';
import { readText } from '@det/core/internal';
import { z } from 'zod';
import { type Preprocessing, sizeSchema } from '../../network/preprocessing.ts';
import type { TransformersLayout } from './layout.ts';

const modelSchema = z.object({
  id2label: z.record(z.string(), z.string()).optional(),
  num_queries: z.int().min(1).optional(),
  decoder_attention_heads: z.int().min(1).default(8),
  backbone_config: z.record(z.string(), z.unknown()).default({}),
});

const colours = z.array(z.number()).length(3);
const side = sizeSchema.nullish();
const sidesSchema = z.object({
  shortest_edge: side,
  longest_edge: side,
  max_height: side,
  max_width: side,
  height: side,
  width: side,
});

const processorSchema = z.object({
  do_normalize: z.boolean().optional(),
  image_mean: colours.optional(),
  image_std: colours.optional(),
  // Older files have the shorter side here, and the longer in `max_size`.
  size: z.union([sizeSchema, sidesSchema]).optional(),
  max_size: side,
});

export interface FolderSettings {
  /** The classes' names, where the folder has one for each. */
  classes?: string[];
  heads?: number;
  queries?: number;
  preprocessing: TransformersLayout['preprocessing'];
}

async function readJson(path: string): Promise<Record<string, unknown>> {
  if (!existsSync(path)) return {};
  const text = await readText(path);
  try {
    return { ...JSON.parse(text) };
  } catch (cause) {
    throw new DetError('bad-file', `${path} is not JSON. Repair it, or move it away from the weights.`, {
      cause,
    });
  }
}

/** A name that several slots share, such as COCO's 'N/A', gets each slot's number. */
function classesOf(labels: Record<string, string> = {}, count: number): string[] | undefined {
  const names = Array.from({ length: count }, (_, slot) => labels[slot]);
  if (Object.keys(labels).length !== count || names.some((name) => name === undefined)) return undefined;
  return names.map((name, slot) =>
    names.indexOf(name) === names.lastIndexOf(name) ? name : `${name} ${slot}`,
  );
}

/** `keepsShape` is whether the family may keep an image's shape. Any may stretch it. */
function sidesOf(
  { size, max_size }: z.output<typeof processorSchema>,
  keepsShape: boolean,
  file: string,
): Partial<Preprocessing> {
  if (size === undefined) return {};
  const sides = typeof size === 'number' ? { shortest_edge: size, longest_edge: max_size } : size;
  const { shortest_edge, longest_edge, max_height, max_width, height, width } = sidesSchema.parse(sides);
  if (keepsShape && shortest_edge && longest_edge) return { size: longest_edge, shorterSide: shortest_edge };
  if (keepsShape && max_height && max_height === max_width)
    return { size: max_height, shorterSide: undefined };
  if (!(height && width)) {
    throw new DetError(
      'unsupported',
      `${file} resizes to ${JSON.stringify(size)}, which det cannot do for this model. Move the file away, and give \`size\`.`,
    );
  }
  const aspect = width === height ? undefined : width / height;
  return { size: Math.max(width, height), shorterSide: undefined, fit: 'stretch', aspect };
}

function normalisationOf({ do_normalize, image_mean, image_std }: z.output<typeof processorSchema>) {
  if (do_normalize === false) return { mean: [0, 0, 0], deviation: [255, 255, 255] };
  if (!(do_normalize && image_mean && image_std)) return {};
  const [mean, deviation] = [image_mean, image_std].map((values) => values.map((value) => 255 * value));
  return { mean, deviation };
}

/** The options of the library's backbones that change the result but no shape. */
const assumedOfBackbone = {
  hidden_act: 'relu',
  downsample_in_bottleneck: false,
  downsample_in_first_stage: false,
  stem_strides: [2, 1, 1, 2, 1],
  stage_downsample_strides: [2, 2, 2, 2],
};

function checkAssumed(config: Record<string, unknown>, assumed: object, where: string): void {
  for (const [option, value] of Object.entries(assumed)) {
    if (isDeepStrictEqual(config[option] ?? value, value)) continue;
    throw new DetError(
      'unsupported',
      `${where} sets ${option} to ${JSON.stringify(config[option])}, and det runs this model only with ${JSON.stringify(value)}.`,
    );
  }
}

/** What the folder of `weights` says. Files that are missing, or are another kind of model's, leave the defaults. */
export async function readFolder(
  weights: string,
  layout: TransformersLayout,
  classCount: number,
): Promise<FolderSettings> {
  const [modelFile, processorFile] = ['config.json', 'preprocessor_config.json'].map((name) =>
    join(dirname(weights), name),
  );
  const config = await readJson(modelFile);
  if (!layout.modelTypes.includes(config.model_type as string))
    return { preprocessing: layout.preprocessing };
  const model = parseOptions(modelSchema, pickKnown(config, modelSchema), modelFile);
  const heads = model.decoder_attention_heads;
  checkAssumed(config, { ...layout.assumed, encoder_attention_heads: heads }, modelFile);
  checkAssumed(model.backbone_config, assumedOfBackbone, `${modelFile}, in backbone_config,`);
  const stored = pickKnown(await readJson(processorFile), processorSchema);
  const processor = parseOptions(processorSchema, stored, processorFile);
  return {
    classes: classesOf(model.id2label, classCount),
    heads,
    queries: model.num_queries,
    preprocessing: {
      ...layout.preprocessing,
      ...sidesOf(processor, Boolean(layout.preprocessing.shorterSide), processorFile),
      ...normalisationOf(processor),
    },
  };
}

const pickKnown = (values: Record<string, unknown>, { shape }: z.ZodObject): object =>
  Object.fromEntries(Object.keys(shape).map((key) => [key, values[key] ?? undefined]));
