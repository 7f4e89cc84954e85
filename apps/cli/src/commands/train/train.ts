import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { type Ranks, StoppedError } from '@det/core';
import type { Detector } from '@det/models';
import { type Dataset, type TrainEvent, type TrainOptions, type TrainResult, train } from '@det/train';
import { isStart } from '@det/train/internal';
import { repeatDataFlags } from '../../open-data.ts';
import { onEveryRank } from '../../ranks.ts';
import { abortOnSignals, exitCodeOf } from '../../signals.ts';
import { note, print } from '../../terminal.ts';
import { formatCommand, formatCount, formatDuration, formatEpochs } from '../../wording.ts';
import { describeFigures, EventDisplay } from './event-display.ts';
import { resumedModel, startingModel } from './model.ts';
import { openTraining, type StepFlags } from './steps.ts';

interface Flags extends StepFlags, Omit<TrainOptions, 'imageLabelled' | 'keepClasses'> {
  json?: boolean;
}

/**
 * mpirun kills its ranks soon after Ctrl-C or SIGTERM. It only passes SIGUSR2 on, so that stops a run too. A terminal
 * that closes sends SIGHUP, and a limit on processor time SIGXCPU. SIGBREAK is Ctrl-Break, on Windows.
 */
const stopSignals = ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGUSR2', 'SIGXCPU', 'SIGBREAK'] as const;

/** Resolves with nothing if a signal stopped the run. */
async function trainUntilStopped(
  model: Detector,
  dataset: Dataset,
  { json, ...options }: TrainOptions & Pick<Flags, 'json'>,
  ranks: Ranks,
): Promise<TrainResult | undefined> {
  const controller = new AbortController();
  const { signal } = controller;
  const display = new EventDisplay();
  // The other ranks get no events.
  if (ranks.rank > 0) abortOnSignals(controller, stopSignals);
  let hasBegun = false;
  const onProgress = (event: TrainEvent): void => {
    // Until the first step or stage there is nothing to save, and a signal should end the process at once.
    if (!hasBegun && (event.type === 'step' || event.type === 'stage')) {
      abortOnSignals(controller, stopSignals);
      hasBegun = true;
    }
    if (json) void print(JSON.stringify(event));
    if (!json || event.type === 'warning') display.show(event);
  };
  try {
    const result = await train(model, dataset, { ...options, signal, onProgress });
    if (options.resume && !hasBegun && !json)
      note(`This run has no steps left. To train further, start a new one with --model ${result.checkpoint}`);
    return result;
  } catch (error) {
    if (!ranks.stoppedBy(signal).isStop(error)) throw error;
    const name = error instanceof StoppedError ? error.reason : error;
    process.exitCode = exitCodeOf(name as NodeJS.Signals);
    return undefined;
  } finally {
    display.clear();
  }
}

function describeOutcome({ best, checkpoint, steps }: TrainResult, { splits }: Dataset): string[] {
  if (best.images === 0)
    return [`Every image was trained on, so there is no AP. The model is in ${checkpoint}`];
  const sampled = best.images < splits.val.length ? ` (${formatCount(best.images, 'image')} of it)` : '';
  const epoch = steps > 0 ? `, at epoch ${formatEpochs(best.epoch)}` : '';
  const found = `Best on val${sampled}: ${describeFigures(best)}${epoch}, in ${checkpoint}`;
  if (!isStart(best)) return [found];
  const remedy = 'The trained weights are in last.safetensors. Try more images, or a lower --learning-rate.';
  return [found, `That is the model that the run started from: no later weights scored as high. ${remedy}`];
}

export const run = (flags: Flags): Promise<void> => onEveryRank((ranks) => trainAndReport(flags, ranks));

async function trainAndReport(flags: Flags, ranks: Ranks): Promise<void> {
  const { out, device, precision, threads } = flags;
  const reading = repeatDataFlags(flags);
  const { model, dataset, options } = await openTraining(flags, ranks, (opened) =>
    flags.resume ? resumedModel(flags) : startingModel(flags, opened),
  );
  const { epochs, minutes, schedule, learningRate, ema, patience, validateEvery, validationImages } = flags;
  const course = { epochs, minutes, schedule, learningRate, ema, patience, validateEvery, validationImages };
  // Without the flag, a resumed run keeps its own choice.
  const reportPhotos = flags.reportPhotos ? undefined : false;
  const { resume, json, trainOnAll } = flags;
  const result = await trainUntilStopped(
    model,
    dataset,
    {
      ...options,
      ...course,
      out,
      resume,
      json,
      trainOnAll,
      keepClasses: flags.keepClasses && true,
      reportPhotos,
    },
    ranks,
  );
  if (json) await print(JSON.stringify(result ? { type: 'end', ...result } : { type: 'stopped' }));
  if (!result) {
    if (!existsSync(join(out, 'last.safetensors'))) return note('Stopped before the first step.');
    note(`Stopped and saved. To go on${ranks.size > 1 ? ', under the launcher or without it' : ''}:`);
    note(
      `  ${formatCommand('train', { ...reading, 'image-labelled': flags.imageLabelled, out, device, precision, threads, resume: true })}`,
    );
    return;
  }
  if (json) return;
  const { best, checkpoint, steps, seconds, stoppedEarly } = result;
  const length = steps > 0 ? ` for ${formatCount(steps, 'step')}` : '';
  const ending = stoppedEarly ? ', and stopped early: AP had stopped rising' : '';
  await print(`Trained${length} in ${formatDuration(seconds)}${ending}.`);
  for (const line of describeOutcome(result, dataset)) await print(line);
  await print(`Report: ${join(out, 'report.html')}`);
  const split = dataset.splits.test ? 'test' : undefined;
  if (best.images > 0)
    await print(`Next: ${formatCommand('eval', { model: checkpoint, ...reading, split })}`);
}
