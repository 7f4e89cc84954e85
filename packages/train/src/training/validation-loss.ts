import { compile, type ImageSize, Ranks } from '@det/core';
import type { Detector } from '@det/models';
import { noAugmentation } from '../batches/augmentation.ts';
import { Batches, type BatchInputs } from '../batches/batches.ts';
import type { Sample } from '../data/dataset.ts';
import { addLosses, meanLosses, noLosses } from '../history/loss-means.ts';
import { lossesOf, toNumbers } from './step.ts';

/**
 * The model's loss on `samples`, the same batches each time. Layers behave as in detection, so batch norm uses its
 * running statistics and leaves them as they are. The ranks share out whole batches.
 */
export function createValidationLoss(
  model: Detector,
  samples: readonly Sample[],
  { batch }: { batch: number },
  ranks = Ranks.alone,
) {
  const batches = new Batches(model, samples, { batch, seed: 0, augmentation: noAugmentation });
  const run = compile(
    (inputs: BatchInputs, canvas: ImageSize) => lossesOf(model, inputs, canvas),
    model.engine,
  );

  async function lossesAt(index: number): Promise<Record<string, number>> {
    const { inputs, canvas } = await batches.at(index);
    // YOLOv2 has a term for a run's first images only.
    const seen = { shape: [], data: Float32Array.of(2 ** 30) };
    return toNumbers(await run({ ...inputs, seen }, canvas));
  }

  return {
    batches,
    /** Each term's mean. */
    async measure(signal?: AbortSignal): Promise<Record<string, number>> {
      const each = await ranks.map([...Array(batches.stepsPerEpoch).keys()], async (indices) => {
        const found: Record<string, number>[] = [];
        for (const index of indices) {
          signal?.throwIfAborted();
          found.push(await lossesAt(index));
        }
        return found;
      });
      return meanLosses(each.reduce(addLosses, noLosses));
    },
    /** About how many seconds `measure` takes. */
    async estimate(): Promise<number> {
      await lossesAt(0);
      const start = performance.now();
      await lossesAt(0);
      return (Math.ceil(batches.stepsPerEpoch / ranks.size) * (performance.now() - start)) / 1000;
    },
  };
}
