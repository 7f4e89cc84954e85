import { isModelName } from '@det/models';
import { isKnownName, resolveSource } from '@det/models/internal';
import { type PreviewOptions, previewAugmentation } from '@det/train';
import { mirrorFaultOf } from '@det/train/internal';
import type { ForceFlag } from '../../flags/force.ts';
import { type DataFlags, openData } from '../../open-data.ts';
import { checkOutputs } from '../../output-files.ts';
import { print, warn } from '../../terminal.ts';
import { type AugmentationFlags, augmentationOf } from '../train/augmentation.ts';
import { startingModel, type TrainedModelFlags } from '../train/model.ts';

interface Flags
  extends Omit<DataFlags, 'data'>,
    TrainedModelFlags,
    AugmentationFlags,
    ForceFlag,
    Pick<PreviewOptions, 'count' | 'batch'> {
  out: string;
}

/** Whether a model can be built with `--weights none`. A published model without a built-in architecture cannot. */
async function needsNoWeights(model: string): Promise<boolean> {
  if (isKnownName(model)) return isModelName(model);
  return (await resolveSource(model, 'none', 'train')).kind === 'untrained';
}

export async function run(data: string[], flags: Flags): Promise<void> {
  const { model: name, count, batch, seed, out } = flags;
  await checkOutputs([out], flags);
  const dataset = await openData({ ...flags, data });
  // The network never runs, so nothing is downloaded for it.
  const isNew = name === undefined || (await needsNoWeights(name));
  const model = await startingModel(
    { ...flags, device: 'cpu', weights: isNew ? 'none' : undefined },
    dataset,
  );
  const unmirrored = mirrorFaultOf(model.network);
  if (unmirrored) warn(unmirrored);
  await previewAugmentation(model, dataset, {
    count,
    batch,
    seed,
    augmentation: augmentationOf(flags),
    file: out,
  });
  await print(`Wrote ${out}: training images as ${model.name} sees them at ${model.preprocessing.size} px.`);
}
