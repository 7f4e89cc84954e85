import { Random, Ranks } from '@det/core';
import type { Batches } from '../batches/batches.ts';
import type { Sample } from '../data/dataset.ts';
import { detectSplit, evaluateDetections, type SplitDetections } from '../evaluate.ts';
import { bestOf, hasFiniteLoss, isStart } from '../history/best.ts';
import type { TrainEvent, Validation } from '../history/events.ts';
import { meanLosses, noLosses } from '../history/loss-means.ts';
import { COCO_DETECTION_LIMIT } from '../metrics/score.ts';
import { analyse } from '../report/analyse.ts';
import { isTrusted } from '../report/threshold.ts';
import { progressOf } from './job.ts';
import type { Run } from './run.ts';
import { updateReport } from './run-report.ts';
import type { Costs } from './time-plan.ts';
import { createValidationLoss } from './validation-loss.ts';

type ValidationEvent = Extract<TrainEvent, { type: 'validation' }>;

/** The loss is measured on a tenth as many images as there are to train on, within these bounds. */
const lossImages = { least: 32, most: 256 };
/** The most images that a timed run tries, to learn what one costs. */
const trialImages = 8;
/** About what the report takes, which draws a dozen images however many there are. */
const reportSeconds = 0.5;

/** COCO's, unless an image has more objects. */
export const detectionLimit = (samples: readonly Sample[]): number =>
  samples.reduce((count, { objects }) => Math.max(count, objects.length), COCO_DETECTION_LIMIT);

/** Scores a run's model, and keeps the best. */
export class Validator {
  /** In a fixed random order, so that the first few are a fair sample. */
  readonly #shuffled: Sample[];
  /** A run that trains on all its images has none. */
  readonly #loss: ReturnType<typeof createValidationLoss> | undefined;

  constructor(readonly run: Run) {
    const { model, data, ranks } = run.job;
    this.#shuffled = new Random('validation').shuffle(data.splits.val);
    const { recipe } = run.state;
    const wanted = Math.max(lossImages.least, Math.ceil(data.splits.train.length / 10));
    const count = Math.min(wanted, lossImages.most, recipe.validationImages ?? Infinity);
    const measured = this.#shuffled.slice(0, count);
    this.#loss = measured.length > 0 ? createValidationLoss(model, measured, recipe, ranks) : undefined;
  }

  /** What the loss is measured on. */
  get lossBatches(): Batches | undefined {
    return this.#loss?.batches;
  }

  /**
   * Adds a validation to the run's state, and writes the report and, if it is the best, the best checkpoint.
   * Save the run next: one that is killed in between repeats its last steps, and writes the same again.
   */
  async validate(
    moment: Pick<Validation, 'epoch' | 'learningRate' | 'stage' | 'lacksClasses'>,
  ): Promise<ValidationEvent> {
    const { job, state, folder } = this.run;
    const samples = this.#sample(state.validationImages);
    // Stages leave the loss as it was.
    const validationLosses = moment.stage ? undefined : await this.#loss?.measure(job.signal);
    const { detections, metrics } = await this.#score(samples, job.ranks);
    const { classes, ...figures } = metrics;
    const validation: Validation = {
      step: state.step,
      ...moment,
      seconds: await this.run.clock(),
      losses: meanLosses(state.losses),
      ...(validationLosses && { validationLosses }),
      images: samples.length,
      ...figures,
    };
    const isBest = bestOf([...state.validations, validation]) === validation;
    const maxDetections = detectionLimit(samples);
    const analysis =
      isBest && samples.length > 0 && analyse(samples, detections, job.data.classes, { maxDetections });
    // A trained model's own threshold is a better guess than the usual one.
    if (analysis && (!isStart(validation) || isTrusted(analysis.best)))
      job.model.threshold = analysis.threshold;
    if (isBest) await folder.saveBest(job.model);
    // Only now, so that a run which ends above is saved without a best that it does not have.
    state.validations.push(validation);
    state.losses = noLosses;
    await updateReport(this.run, analysis ? { analysis, metrics } : undefined);
    if (!hasFiniteLoss(validation)) {
      job.report({
        type: 'warning',
        message: `The validation loss at step ${state.step} is not finite, so these weights are not kept as the best.`,
      });
    }
    return { type: 'validation', isBest, ...validation };
  }

  /** Estimates what a validation takes, apart from its checkpoints, from a trial of about `seconds` on this rank. */
  async estimate(seconds: number): Promise<Pick<Costs, 'image' | 'validation'>> {
    // Stages are planned by the time of an image, even where none is validated.
    const tried = this.#loss ? this.#shuffled : this.run.job.data.splits.train;
    const timeImages = (count: number): Promise<number> =>
      this.run.time(() => this.#score(tried.slice(0, count), Ranks.alone));
    const one = await timeImages(1);
    const count = Math.max(1, Math.min(Math.floor(seconds / 2 / one), trialImages, tried.length));
    // The first pass over an image may compile a program for it.
    if (count > 1) await timeImages(count);
    const image = (await timeImages(count)) / count;
    return { image, validation: reportSeconds + ((await this.#loss?.estimate()) ?? 0) };
  }

  /** Tied scores rank by their image's place, so all the images keep the order that `evaluate` gives them. */
  #sample(count = Infinity): Sample[] {
    return count < this.#shuffled.length ? this.#shuffled.slice(0, count) : this.run.job.data.splits.val;
  }

  async #score(val: Sample[], ranks: Ranks): Promise<SplitDetections> {
    const { job } = this.run;
    if (val.length === 0)
      return {
        samples: [],
        detections: [],
        metrics: evaluateDetections([], [], { classes: job.data.classes }),
      };
    const maxDetections = detectionLimit(val);
    const onProgress = progressOf(job, 'validating');
    return detectSplit(
      job.model,
      { ...job.data, splits: { val } },
      { split: 'val', maxDetections, onProgress, ranks },
    );
  }
}
