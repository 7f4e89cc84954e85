import { DetError, type ImageInput, parseOptions, Random, resolveTarget } from '@det/core';
import { functionSchema, roundingOf } from '@det/core/internal';
import { mention } from '@det/core/wording';
import { Detector } from '@det/models';
import { Calibration, type Photo } from '@det/models/internal';
import { z } from 'zod';
import { type Dataset, imageOf, type Sample, selectSplit } from './data/dataset.ts';
import { toSample } from './data/write/detections.ts';
import { evaluateDefaults, quantizeDefaults } from './defaults.ts';
import { evaluate } from './evaluate.ts';
import { fields } from './fields/fields.ts';
import type { Metrics } from './metrics/metrics.ts';

type Progress = { task: 'calibrating' | 'scoring'; done: number; total: number };

const schema = z.object({
  /**
   * The most AP that may be lost, in boxes or in masks. 0.01 is one point, and the default. Without labels it is
   * 0.1.
   */
  maxLoss: z.number().min(0).max(1).optional(),
  /** How many photos to calibrate on. */
  photos: z.int().min(1).default(quantizeDefaults.photos),
  /** The split to score on. */
  split: z.string().default(evaluateDefaults.split),
  /** As for `evaluate`. */
  rename: z.record(z.string(), z.string()).default({}),
  /** Receives how far the work has come. */
  onProgress: functionSchema<(progress: Progress) => void>().optional(),
  /** Receives each warning's text. */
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
/** Fewer photos cannot be shared out between calibrating and scoring. */
const leastPhotos = 8;

/** The photos to calibrate on, and others to score on. Grids fit their own photos better than any others. */
function holdOut<Item>(photos: readonly Item[], wanted: number): [calibrated: Item[], scored: Item[]] {
  if (photos.length < leastPhotos)
    throw new DetError(
      'bad-dataset',
      `Quantizing needs at least ${leastPhotos} photos, to calibrate on some and check on the others, but has ${photos.length}.`,
    );
  const all = new Random('quantize').shuffle(photos);
  const count = Math.min(wanted, Math.floor(all.length / 2));
  return [all.slice(0, count), all.slice(count)];
}

/** What to calibrate on, and a data set whose `split` is scored. */
interface Trial {
  photos: Photo[];
  dataset: Dataset;
  split: string;
}

function fromLabels(dataset: Dataset, split: string, wanted: number): Trial {
  const { train = [] } = dataset.splits;
  const [calibrated, scored] =
    train.length > 0
      ? [new Random('quantize').shuffle(train).slice(0, wanted), selectSplit(dataset, split)]
      : holdOut(selectSplit(dataset, split), wanted);
  const photos = calibrated.map((sample) => () => imageOf(sample));
  return { photos, dataset: { ...dataset, splits: { [split]: scored } }, split };
}

/** The model's detections stand in for labels. */
async function fromDetections(
  model: Detector,
  images: readonly ImageInput[],
  wanted: number,
): Promise<Trial> {
  const [calibrated, scored] = holdOut(images, wanted);
  const results = await model.detect(scored.slice(0, mostCompared));
  const val = results.map((result, id): Sample => {
    const image = scored[id];
    return {
      ...toSample({ ...result, source: typeof image === 'string' ? image : `photo ${id}` }),
      id,
      image,
    };
  });
  if (val.every(({ objects }) => objects.length === 0))
    throw new DetError(
      'bad-dataset',
      'The model detects nothing in these photos. Quantize it on photos like those that it will see.',
    );
  return {
    photos: calibrated.map((image) => async () => image),
    dataset: { format: 'coco', classes: [...model.classes], splits: { val }, problems: [] },
    split: 'val',
  };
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
    rename,
    onProgress,
    onWarning = process.emitWarning,
    ...asked
  } = parseOptions(schema, options, 'quantize');
  if ([...model.network.variables().values()].some(roundingOf))
    throw new DetError('bad-option', 'This model is already quantized. Start from its float checkpoint.', {
      option: 'model',
    });
  // Only with the 8-bit kernels does the network round its maps, so only then does the score show what that costs.
  if (resolveTarget({ device: 'cpu' }).path === 'portable')
    throw new DetError(
      'unavailable',
      'Quantizing needs a processor with AVX2, AVX-512 or Arm dot products, on which to check the result.',
    );
  const detector = new Detector(
    model.network,
    { ...model.description, threshold: model.threshold },
    { ...model.engine, device: 'cpu', precision: 'auto' },
  );
  const reference = 'splits' in data ? 'labels' : 'detections';
  const { photos, dataset, split } =
    'splits' in data
      ? fromLabels(data, asked.split, asked.photos)
      : await fromDetections(detector, data, asked.photos);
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
  const calibration = await Calibration.of(detector, photos, (progress) =>
    onProgress?.({ task: 'calibrating', ...progress }),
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
