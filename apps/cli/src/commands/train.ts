import { existsSync } from 'node:fs';
import { constants } from 'node:os';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { createDetector, type Detector, isDarknetCfg, isModelName, type ModelName } from '@det/models';
import { type Dataset, type TrainEvent, type TrainOptions, train, type Validation } from '@det/train';
import { type DataFlags, openData } from '../open-data.ts';
import { type ModelFlags, openModel } from '../open-model.ts';
import { type Progress, withProgress } from '../progress.ts';
import { note, print, warn } from '../terminal.ts';
import { formatCommand, formatCount, formatDuration, formatFigure } from '../wording.ts';

interface Flags extends DataFlags, ModelFlags, Omit<TrainOptions, 'imageLabelled'> {
  tree?: string;
  imageLabelled?: string;
  config?: Record<string, unknown>;
  flip?: number;
  scale?: number;
}

const defaultModel: ModelName = 'faster-rcnn-resnet18-fpn';
/** The share of each step's loss in the one that is shown. */
const lossSmoothing = 0.1;
/** Package runners pass on a Ctrl-C that the terminal has already sent. Only a later one kills. */
const repeatedSignalMs = 1000;

function newModel(name: string, { classes, splits }: Dataset, flags: Flags): Promise<Detector> {
  const { names, tree, weights, size, seed, config, device, precision, threads } = flags;
  if (names && !tree) throw new Error("A new model takes the data set's class names. Leave out --names.");
  return withProgress((progress) =>
    createDetector(name, {
      ...{
        classes,
        samples: splits.train,
        tree,
        names,
        weights,
        size,
        seed,
        config,
        device,
        precision,
        threads,
      },
      onDownload: ({ name, received, total }) =>
        progress.show(received / total, `downloading ${name}, ${Math.round(total / 1e6)} MB`),
    }),
  );
}

/** A checkpoint fixes its architecture, so --config may only repeat what it holds. */
async function storedModel(flags: Flags): Promise<Detector> {
  const model = await openModel(flags);
  const stored = model.description.config;
  for (const [key, value] of Object.entries(flags.config ?? {})) {
    if (isDeepStrictEqual(value, stored[key])) continue;
    throw new Error(
      `${flags.model} has ${key} ${JSON.stringify(stored[key]) ?? 'unset'}, which --config cannot change. Leave it out.`,
    );
  }
  return model;
}

/** The command that started a run also resumes it, so the flags for its first weights are passed over. */
async function resumedModel(flags: Flags): Promise<Detector> {
  const last = join(flags.out, 'last.safetensors');
  if (!existsSync(last))
    throw new Error(`There is no run to resume: ${last} does not exist. Leave out --resume.`);
  const model = await storedModel({ ...flags, model: last, weights: undefined, names: undefined });
  if (flags.model && isModelName(flags.model) && flags.model !== model.name) {
    throw new Error(`The run in ${flags.out} trains ${model.name}, not ${flags.model}. Leave out --model.`);
  }
  return model;
}

function modelToTrain(flags: Flags, dataset: Dataset): Promise<Detector> {
  const { model = defaultModel, resume } = flags;
  if (resume) return resumedModel(flags);
  if (isModelName(model) || isDarknetCfg(model)) return newModel(model, dataset, flags);
  if (flags.tree) throw new Error(`${model} holds its own classes. Leave out --tree.`);
  return storedModel(flags);
}

const describeFigures = ({ box }: Validation): string =>
  `AP ${formatFigure(box.ap)}  AP50 ${formatFigure(box.ap50)}`;

function showEvents(progress: Progress): (event: TrainEvent) => void {
  const start = performance.now();
  let loss: number | undefined;
  return (event) => {
    if (event.type === 'step') {
      const { step, steps, epoch, secondsLeft } = event;
      const seconds = (performance.now() - start) / 1000;
      loss = loss === undefined ? event.loss : loss + lossSmoothing * (event.loss - loss);
      return progress.show(
        steps ? step / steps : seconds / (seconds + secondsLeft),
        `epoch ${epoch.toFixed(1)}  step ${step}  loss ${loss.toFixed(3)}  ${formatDuration(secondsLeft)} left`,
      );
    }
    progress.clear();
    if (event.type === 'warning') return warn(event.message);
    // There are no terms when no step was applied since the last validation.
    const terms = Object.values(event.losses);
    const mean = terms.length > 0 ? terms.reduce((sum, term) => sum + term) : null;
    note(
      `epoch ${event.epoch.toFixed(1)}  loss ${formatFigure(mean)}  ${describeFigures(event)}  ` +
        `${formatDuration(event.seconds)}${event.isBest ? '  best' : ''}`,
    );
  };
}

/** Makes Ctrl-C and SIGTERM abort `controller`, with the signal's name as the reason. */
function abortOnSignals(controller: AbortController): void {
  for (const name of ['SIGINT', 'SIGTERM'] as const) {
    const abort = (): void => {
      controller.abort(name);
      setTimeout(() => process.off(name, abort), repeatedSignalMs).unref();
    };
    process.on(name, abort);
  }
}

function augmentationOf({ flip, scale }: Flags): TrainOptions['augmentation'] {
  if (flip === undefined && scale === undefined) return undefined;
  return { flip, scale: scale === undefined ? undefined : [1 - scale, 1 + scale] };
}

/** Resolves with nothing if a signal stopped the run. */
async function trainUntilStopped(model: Detector, dataset: Dataset, flags: Flags) {
  const { out, resume, epochs, minutes, batch, seed, optimiser, learningRate, weightDecay } = flags;
  const augmentation = augmentationOf(flags);
  const recipe = { epochs, minutes, batch, seed, optimiser, learningRate, weightDecay, augmentation };
  const imageLabelled = flags.imageLabelled
    ? await openData({ data: flags.imageLabelled, format: 'folders' })
    : undefined;
  const controller = new AbortController();
  const { signal } = controller;
  return withProgress(async (progress) => {
    const show = showEvents(progress);
    let hasBegun = false;
    const onProgress = (event: TrainEvent): void => {
      // Until the first step there is nothing to save, and a signal should end the process at once.
      if (!hasBegun) abortOnSignals(controller);
      hasBegun = true;
      show(event);
    };
    try {
      return await train(model, dataset, { ...recipe, imageLabelled, out, resume, signal, onProgress });
    } catch (error) {
      if (!signal.aborted || error !== signal.reason) throw error;
      process.exitCode = 128 + constants.signals[error as NodeJS.Signals];
      return undefined;
    }
  });
}

export async function run(flags: Flags): Promise<void> {
  const { data, images, format, out, device, precision, threads } = flags;
  const dataset = await openData(flags);
  const model = await modelToTrain(flags, dataset);
  const splits = Object.entries(dataset.splits).map(([name, samples]) => `${samples.length} ${name}`);
  const classes = formatCount(model.classes.length, 'class', 'classes');
  note(`${model.name} at ${model.preprocessing.size} px, ${classes}, images: ${splits.join(', ')}`);
  const result = await trainUntilStopped(model, dataset, flags);
  if (!result) {
    note('Stopped and saved. To go on:');
    note(
      `  ${formatCommand('train', { data, images, format, 'image-labelled': flags.imageLabelled, out, device, precision, threads, resume: true })}`,
    );
    return;
  }
  const { best, checkpoint, steps, seconds } = result;
  await print(`Trained for ${formatCount(steps, 'step')} in ${formatDuration(seconds)}.`);
  await print(`Best on val: ${describeFigures(best)}, at epoch ${best.epoch.toFixed(1)}, in ${checkpoint}`);
  const split = dataset.splits.test ? 'test' : undefined;
  await print(`Next: ${formatCommand('eval', { model: checkpoint, data, images, format, split })}`);
}
