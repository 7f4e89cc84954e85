import { DetError, type ImageInput, parseOptions, Random } from '@det/core';
import { functionSchema, roundingOf } from '@det/core/internal';
import { mention } from '@det/core/wording';
import { type Detection, Detector } from '@det/models';
import { Calibration } from '@det/models/internal';
import { z } from 'zod';
import { type Dataset, imageOf, type LabelledObject, type Sample, selectSplit } from './data/dataset.ts';
import { evaluateDefaults, quantizeDefaults } from './defaults.ts';
import { evaluate } from './evaluate.ts';
import { fields } from './fields/fields.ts';
import type { Metrics } from './metrics/metrics.ts';

type Progress = { task: 'calibrating' | 'scoring'; done: number; total: number };

const schema = z.object({
  /** The most AP that may be lost, from 0 to 1. The default depends on whether there are labels. */
  maxLoss: z.number().min(0).max(1).optional(),
  /** How many photos to calibrate on. */
  photos: z.int().min(1).default(quantizeDefaults.photos),
  /** The split to score on. */
  split: z.string().default(evaluateDefaults.split),
  /** As for `evaluate`. */
  rename: z.record(z.string(), z.string()).default({}),
  onProgress: functionSchema<(progress: Progress) => void>().optional(),
  onWarning: functionSchema<(message: string) => void>().optional(),
});

export type QuantizeOptions = z.input<typeof schema>;

export interface QuantizeResult {
  /** What `before` and `after` were scored against: the labels, or the float model's own detections. */
  reference: 'labels' | 'detections';
  before: Metrics;
  after: Metrics;
  /** The AP that was lost. Of boxes and masks, it is the larger loss. */
  loss: number;
  /** The layers that can run in 8 bits, and how many of them were kept in 16. */
  layers: number;
  sensitiveLayers: number;
}

/** Each try lets the layers in 8 bits move a score by this much, as a root mean square. */
const allowedErrors = [0.1, 0.05, 0.025, 0.012, 0.006];

/** Without labels, this many photos are enough to compare on. */
const mostCompared = 200;

function asLabel({ classId, box }: Detection): LabelledObject {
  return { classId, box, crowd: false, difficult: false, area: (box.x2 - box.x1) * (box.y2 - box.y1) };
}

/** A data set whose labels are the model's detections. Photos that calibration does not use are compared first. */
async function labelWith(
  model: Detector,
  images: readonly ImageInput[],
  calibrated: number,
): Promise<Dataset> {
  if (images.length === 0) throw new DetError('bad-dataset', 'quantize: there are no photos.');
  const all = new Random('quantize').shuffle(images).map(
    (image, id): Sample => ({
      id,
      file: typeof image === 'string' ? image : `photo ${id}`,
      image,
      width: 0,
      height: 0,
      objects: [],
    }),
  );
  const compared = all.slice(-Math.min(mostCompared, Math.max(all.length - calibrated, calibrated)));
  const results = await model.detect(compared.map(({ image }) => image as ImageInput));
  const val = compared.map((sample, at) => {
    const { width, height, detections } = results[at];
    return { ...sample, width, height, objects: detections.map(asLabel) };
  });
  if (val.every(({ objects }) => objects.length === 0))
    throw new DetError(
      'bad-dataset',
      'The model detects nothing in these photos. Quantize it on photos like those that it will see.',
    );
  const splits = { train: all.slice(0, calibrated), val };
  return { format: 'coco', classes: [...model.classes], splits, problems: [] };
}

function lossBetween(before: Metrics, after: Metrics): number {
  const kinds = ['box' as const, ...fields.map(({ name }) => name)];
  return Math.max(
    ...kinds.map((kind) => (before[kind] ? (before[kind].ap ?? 0) - (after[kind]?.ap ?? 0) : -1)),
  );
}

const points = (ap: number): string => (100 * ap).toFixed(1);

/**
 * Changes a trained detector so that it multiplies in 8 bits on a CPU, and saves in about a quarter of the bytes. It
 * calibrates on training photos, and keeps more and more layers in 16 bits until at most `maxLoss` of AP is lost.
 * `data` may be photos without labels, on which the float model's detections stand in for them.
 *
 * @throws A `DetError` with the code 'inaccurate' if it cannot meet `maxLoss`. The detector is then unchanged.
 * @example
 * await quantize(model, await loadDataset('photos'));
 * await model.save('pets-int8.safetensors');
 */
export async function quantize(
  model: Detector,
  data: Dataset | readonly ImageInput[],
  options: QuantizeOptions = {},
): Promise<QuantizeResult> {
  const {
    photos,
    rename,
    onProgress,
    onWarning = process.emitWarning,
    ...asked
  } = parseOptions(schema, options, 'quantize');
  if ([...model.network.variables().values()].some(roundingOf))
    throw new DetError('bad-option', 'This model is already quantized. Start from its float checkpoint.', {
      option: 'model',
    });
  // Only here does the network round its maps, so only here does the score show what that costs.
  const detector = new Detector(
    model.network,
    { ...model.description, threshold: model.threshold },
    { ...model.engine, device: 'cpu', precision: 'auto' },
  );
  const reference = 'splits' in data ? 'labels' : 'detections';
  const dataset = 'splits' in data ? data : await labelWith(detector, data, photos);
  const split = reference === 'labels' ? asked.split : 'val';
  const maxLoss = asked.maxLoss ?? quantizeDefaults.maxLoss[reference];

  const score = (warn: (message: string) => void): Promise<Metrics> =>
    evaluate(detector, dataset, {
      split,
      rename,
      onWarning: warn,
      onProgress: (progress) => onProgress?.({ task: 'scoring', ...progress }),
    });
  const before = await score(reference === 'labels' ? onWarning : () => {});
  if (!before.box.ap)
    throw new DetError(
      'bad-dataset',
      `The model finds none of the objects of split ${split}, so its loss cannot be measured.`,
    );
  const samples = dataset.splits.train?.length ? dataset.splits.train : selectSplit(dataset, split);
  const calibration = await Calibration.of(
    detector,
    new Random('quantize')
      .shuffle(samples)
      .slice(0, photos)
      .map((sample) => () => imageOf(sample)),
    (progress) => onProgress?.({ task: 'calibrating', ...progress }),
  );
  const { layers } = calibration;
  if (layers === 0) throw new DetError('unsupported', `${model.name} has no layer that can run in 8 bits.`);

  try {
    let least = Infinity;
    for (const count of new Set(allowedErrors.map((error) => calibration.layersWithin(error)))) {
      await calibration.apply(count);
      const after = await score(() => {});
      const loss = lossBetween(before, after);
      if (loss <= maxLoss) return { reference, before, after, loss, layers, sensitiveLayers: layers - count };
      least = Math.min(least, loss);
    }
    throw new DetError(
      'inaccurate',
      `In 8 bits this model loses at least ${points(least)} AP points, and the limit is ${points(maxLoss)}. Keep the float model, score on more photos, or raise ${mention('maxLoss')}.`,
      { option: 'maxLoss' },
    );
  } catch (error) {
    await calibration.undo();
    throw error;
  }
}
