import { type Ranks, resolveTarget } from '@det/core';
import type { Detector } from '@det/models';
import type { Dataset, TrainOptions } from '@det/train';
import { announceDevice } from '../../device.ts';
import { addProposals, type DataFlags, openData } from '../../open-data.ts';
import { openInTurn } from '../../ranks.ts';
import { note } from '../../terminal.ts';
import { formatCount } from '../../wording.ts';
import { type AugmentationFlags, augmentationOf } from './augmentation.ts';
import type { TrainedModelFlags } from './model.ts';

type StepOptions = Pick<
  TrainOptions,
  'batch' | 'accumulate' | 'seed' | 'optimiser' | 'weightDecay' | 'clip' | 'syncNorm' | 'skipUnreadable'
>;

/** The flags that `train` and `lr-find` share. */
export interface StepFlags extends DataFlags, TrainedModelFlags, AugmentationFlags, StepOptions {
  imageLabelled?: string;
}

async function stepOptionsOf(flags: StepFlags) {
  const { batch, accumulate, seed, optimiser, weightDecay, clip, syncNorm, skipUnreadable } = flags;
  const imageLabelled = flags.imageLabelled
    ? await openData({ data: [flags.imageLabelled], format: 'folders' })
    : undefined;
  return {
    batch,
    accumulate,
    seed,
    optimiser,
    weightDecay,
    clip,
    syncNorm,
    skipUnreadable,
    imageLabelled,
    augmentation: augmentationOf(flags),
  };
}

/** Says what is about to be trained on what. */
function announce(model: Detector, dataset: Dataset, { size }: Ranks, trainOnAll?: boolean): void {
  const splits = Object.entries(dataset.splits).map(([name, samples]) => `${samples.length} ${name}`);
  const use = trainOnAll ? ', all for training' : '';
  const classes = formatCount(model.classes.length, 'class', 'classes');
  note(`${model.name} at ${model.preprocessing.size} px, ${classes}, images: ${splits.join(', ')}${use}`);
  announceDevice(model);
  if (size === 1) return;
  const { device, threads } = resolveTarget(model.engine);
  note(`${size} ranks, each with ${device === 'cuda' ? 'a GPU' : formatCount(threads, 'thread')}`);
}

/** Opens what `train` and `lr-find` work on. A failure on any rank is one of all. */
export async function openTraining(
  flags: StepFlags & Pick<TrainOptions, 'trainOnAll'>,
  ranks: Ranks,
  openModel: (dataset: Dataset) => Promise<Detector>,
) {
  const [dataset, options] = await ranks.together(
    async () => [await openData(flags), await stepOptionsOf(flags)] as const,
  );
  const model = await openInTurn(ranks, () => openModel(dataset));
  announce(model, dataset, ranks, flags.trainOnAll);
  return { model, options, dataset: await ranks.together(() => addProposals(dataset, flags, { model })) };
}
