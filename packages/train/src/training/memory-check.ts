import { MemoryError, resolveTarget } from '@det/core';
import { memoryLimit } from '@det/core/internal';
import { mention } from '@det/core/wording';
import { type Batch, type Batches, defaultCacheBytes } from '../batches/batches.ts';
import type { Learner } from './learner.ts';

/** A need is rounded up and a limit down, so that they never read the same. */
const inGibibytes = (bytes: number, round = Math.floor): string =>
  `${(round((10 * bytes) / 2 ** 30) / 10).toFixed(1)} GiB`;

/** Compiled programs, the kernels' scratch space, the report, and garbage that waits for the collector. */
const overheadBytes = 96 * 2 ** 20;
/** About how many images a validation has decoded at a time. */
const validationImages = 8;
/** The image caches take at most this share of the memory that is left, as the allocator wastes some of it. */
const cacheShare = 0.5;

const sizeOf = (variables: Learner['state']): number =>
  [...variables.values()].reduce((sum, { size }) => sum + 4 * size, 0);

/** The most bytes that the process will hold besides a step's intermediate values and the image caches. */
function fixedBytes(
  { model, state, takeStep, batchesPerStep }: Learner,
  batch: Batch,
  imagesInUse: number,
): number {
  const weights = sizeOf(model.network.variables());
  const checkpoint = weights + sizeOf(state);
  const { rss, arrayBuffers } = process.memoryUsage();
  // The file that the weights came from makes way for the first checkpoint.
  const present = rss - Math.min(arrayBuffers, checkpoint);
  // The best checkpoint is written and read back, and detection keeps the weights in a layout of its own.
  const copies = checkpoint + 3 * weights;
  const gradients = batchesPerStep > 1 ? sizeOf(takeStep.gradients) : 0;
  const decoded = batch.images.flatMap(({ pieces }) => pieces.map(({ pixels }) => pixels.data.byteLength));
  const images = (imagesInUse * decoded.reduce((sum, bytes) => sum + bytes)) / decoded.length;
  return present + sizeOf(state) + copies + gradients + images + overheadBytes;
}

/**
 * Fits a run into memory: shrinks the image caches of its batches and of `validation`'s to what is left, and refuses
 * a batch that would not fit even without them on the largest canvas. The system would grant that memory and kill the
 * process for touching it, perhaps hours later. A GPU refuses a batch by itself.
 */
export async function checkMemory(learner: Learner, validation?: Batches): Promise<void> {
  const { model, batches, takeStep, options } = learner;
  const { localSize } = options.ranks;
  const limit = memoryLimit() / localSize;
  const accumulates = learner.batchesPerStep > 1;
  const batch = await batches.at(0);
  const { largestCanvas } = batches;
  const fixed = fixedBytes(
    learner,
    batch,
    batches.imagesInUse + (validation ? validation.imagesInUse + validationImages : 0),
  );
  const limitCaches = (arena: number): void => {
    const room = cacheShare * (limit - fixed - arena);
    const taken = batches.limitCache(room);
    validation?.limitCache(room - taken);
  };
  if (resolveTarget(model.engine).device !== 'cpu') return limitCaches(0);
  const planFor = (canvas = batch.canvas): number => {
    try {
      return takeStep.plan({ ...batch, canvas }, accumulates ? 'gradients' : 'whole');
    } catch (error) {
      if (error instanceof MemoryError) return error.bytes;
      throw error;
    }
  };
  // The first step needs this program anyway, and a plan grows no faster than its canvas.
  const growth = (largestCanvas.width * largestCanvas.height) / (batch.canvas.width * batch.canvas.height);
  const bound = 1.5 * growth * planFor();
  if (fixed + bound + (2 * defaultCacheBytes()) / cacheShare <= limit) return;
  const arena = planFor(largestCanvas);
  if (fixed + arena <= limit) return limitCaches(arena);
  const size = batch.samples.length;
  const fitting = Math.floor((size * (limit - fixed)) / arena);
  const smaller = { batch: fitting, accumulate: Math.round((size * options.accumulate) / fitting) };
  const remedy =
    fitting >= 1
      ? `Use ${mention(smaller)} for about the same step, or a smaller ${mention('size')}.`
      : `Use a smaller ${mention('size')} or model.`;
  const sharing = localSize > 1 ? ` for each of this machine's ${localSize} ranks` : '';
  throw new MemoryError(
    `Training on batches of ${size} at up to ${largestCanvas.width}×${largestCanvas.height} pixels needs ` +
      `${inGibibytes(fixed + arena, Math.ceil)} of memory, but there are ${inGibibytes(limit)}${sharing}. ${remedy}`,
    fixed + arena,
    { option: fitting >= 1 ? 'batch' : 'size' },
  );
}
