import { Random } from '@det/core';
import type { Sample } from '../data/dataset.ts';
import { evaluate } from '../evaluate.ts';
import type { Metrics } from '../metrics/metrics.ts';
import { bestOf } from './best.ts';
import type { TrainEvent, Validation } from './events.ts';
import { meanLosses, noLosses } from './loss-means.ts';
import { progressOf, type Run } from './run.ts';
import type { Costs } from './time-plan.ts';
import { createValidationLoss } from './validation-loss.ts';

type ValidationEvent = Extract<TrainEvent, { type: 'validation' }>;

/** The loss is measured on a tenth as many images as there are to train on, within these bounds. */
const lossImages = { least: 32, most: 256 };
/** The most images that a timed run tries, to learn what one costs. */
const trialImages = 8;

/** Scores a run's model, and keeps the best. */
export class Validator {
  /** In a fixed random order, so that the first few are a fair sample. */
  readonly #shuffled: Sample[];
  readonly #loss: ReturnType<typeof createValidationLoss>;

  constructor(readonly run: Run) {
    const { model, data } = run.job;
    this.#shuffled = new Random('validation').shuffle(data.splits.val);
    const { recipe } = run.state;
    const wanted = Math.max(lossImages.least, Math.ceil(data.splits.train.length / 10));
    const count = Math.min(wanted, lossImages.most, recipe.validationImages ?? Infinity);
    this.#loss = createValidationLoss(model, this.#shuffled.slice(0, count), recipe);
  }

  /**
   * Adds a validation to the run's state, and writes the best checkpoint if it is the best. Save the run next: one
   * that is killed between the two writes repeats its last steps, and writes the same again.
   */
  async validate(moment: Pick<Validation, 'epoch' | 'learningRate' | 'stage'>): Promise<ValidationEvent> {
    const { job, state, folder } = this.run;
    const samples = this.#sample(state.validationImages);
    // Stages leave the loss as it was.
    const validationLosses = moment.stage ? undefined : await this.#loss.measure(job.signal);
    const { box, mask } = await this.#score(samples);
    const validation: Validation = {
      step: state.step,
      ...moment,
      seconds: this.run.seconds,
      losses: meanLosses(state.losses),
      ...(validationLosses && { validationLosses }),
      images: samples.length,
      box,
      ...(mask && { mask }),
    };
    const isBest = bestOf([...state.validations, validation]) === validation;
    if (isBest) await job.model.save(folder.best);
    state.validations.push(validation);
    state.losses = noLosses;
    return { type: 'validation', isBest, ...validation };
  }

  /** Estimates what a validation takes, apart from its files, from a trial of about `seconds`. */
  async estimate(seconds: number): Promise<Pick<Costs, 'image' | 'validation'>> {
    const timeImages = (count: number): Promise<number> =>
      this.run.time(() => this.#score(this.#sample(count)));
    const one = await timeImages(1);
    const count = Math.max(1, Math.min(Math.floor(seconds / 2 / one), trialImages, this.#shuffled.length));
    // The first pass over an image may compile a program for it.
    if (count > 1) await timeImages(count);
    const image = (await timeImages(count)) / count;
    return { image, validation: await this.#loss.estimate() };
  }

  /** Tied scores rank by their image's place, so all the images keep the order that `evaluate` gives them. */
  #sample(count = Infinity): Sample[] {
    return count < this.#shuffled.length ? this.#shuffled.slice(0, count) : this.run.job.data.splits.val;
  }

  #score(val: Sample[]): Promise<Metrics> {
    const { job } = this.run;
    const maxDetections = val.reduce((count, { objects }) => Math.max(count, objects.length), 100);
    const onProgress = progressOf(job, 'validating');
    return evaluate(job.model, { ...job.data, splits: { val } }, { split: 'val', maxDetections, onProgress });
  }
}
