import { engineOptionsSchema, functionSchema, parseOptions } from '@det/core';
import { z } from 'zod';
import { type ConfigOf, findPreset, type ModelName } from './catalogue.ts';
import { classesSchema } from './checkpoint.ts';
import { Detector } from './detector.ts';
import type { Architecture, LabelledImage } from './network.ts';
import { preprocessingOf, sizeSchema } from './preprocessing.ts';
import type { DownloadProgress } from './weights/download.ts';
import { fetchBackbone, loadBackbone } from './weights/imagenet.ts';

const defaultSize = 640;

const schema = engineOptionsSchema.extend({
  classes: classesSchema.readonly(),
  /** The longer side of a resized image, in pixels. By default, the model's own. */
  size: sizeSchema.optional(),
  /** The backbone's weights: a classifier's safetensors file, a checkpoint, or 'none'. By default, ImageNet's are downloaded. */
  weights: z.string().optional(),
  /** Decides the weights that are not loaded. */
  seed: z.int().default(0),
  /** The training images, such as `data.splits.train`. YOLO fits its anchors to their boxes. */
  samples: z.custom<readonly LabelledImage[]>(Array.isArray, 'an array').optional(),
  config: z.record(z.string(), z.unknown()).default({}),
  onDownload: functionSchema<(progress: DownloadProgress) => void>().optional(),
});

export type CreateOptions<Config = object> = Omit<z.input<typeof schema>, 'config'> & {
  /** The architecture's own options. */
  config?: Config;
};

/**
 * A detector that is ready to train, from a model's name or from an architecture of your own.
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
  const {
    classes,
    size: asked,
    samples,
    weights,
    seed,
    config,
    onDownload,
    ...engine
  } = parseOptions(schema, options, 'createDetector');
  const preset =
    typeof model === 'string'
      ? findPreset(model)
      : { name: 'custom', architecture: model, config: {}, size: undefined };
  const size = asked ?? preset.size ?? defaultSize;
  const task = { classCount: classes.length, classes, samples, size, pretrained: weights !== 'none' };
  const network = preset.architecture(task, { ...config, ...preset.config } as never).seed(seed);
  const preprocessing = preprocessingOf(network, size);
  const detector = new Detector(
    network,
    { model: preset.name, classes: [...classes], preprocessing },
    engine,
  );
  if (task.pretrained) {
    const { backbone } = network.config as { backbone?: unknown };
    await loadBackbone(
      network.backbone,
      weights ?? (await fetchBackbone(backbone, { onProgress: onDownload })),
    );
  }
  return detector;
}
