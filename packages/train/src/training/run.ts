import type { Detector } from '@det/models';
import { type Batch, Batches } from '../batches/batches.ts';
import { type Dataset, selectSplit } from '../data/dataset.ts';
import { evaluate } from '../evaluate.ts';
import type { Figures } from '../metrics/metrics.ts';
import { Optimiser, optimisers } from './optimisers.ts';
import type { TrainEvent, Validation } from './options.ts';
import type { RunFolder, RunState } from './run-folder.ts';
import { rateShare, type Schedule, scheduleEpochs, scheduleSeconds } from './schedule.ts';
import { createTrainingStep, type StepResult, type TrainingStep } from './step.ts';

export interface RunContext {
  model: Detector;
  data: Dataset;
  folder: RunFolder;
  /** When the run was asked for, by `performance.now()`. */
  startedAt: number;
  signal: AbortSignal | undefined;
  report(event: TrainEvent): void;
}

const defaultEpochs = 12;
/** A timed run warms up, and measures its speed, for this share of its time. */
const warmupShare = 0.08;
const maxWarmupSeconds = 300;
/** How many validation images a timed run tries, to learn what a validation costs. */
const trialImages = 8;
/** A run stops after this many steps in a row that could not be applied, or when it ends with nothing but those. */
const maxSkippedSteps = 10;
/** Where validations are further apart than this, the last checkpoint is also saved between them. */
const maxUnsavedSeconds = 600;

/** The validation with the highest AP, and the later of two equal ones. */
export const bestOf = (validations: readonly Validation[]): Validation =>
  validations.reduce((best, next) => ((next.box.ap ?? 0) >= (best.box.ap ?? 0) ? next : best));

/** The training loop. */
export class Run {
  readonly optimiser: Optimiser;
  readonly #batches: Batches;
  readonly #takeStep: TrainingStep;
  readonly #peakRate: number;
  readonly #earlierSeconds: number;
  #skipped = 0;
  /** Waits for the step that the engine has been given, and counts it. */
  #finishStep: (() => Promise<void>) | undefined;

  constructor(
    readonly context: RunContext,
    readonly state: RunState,
  ) {
    const { model, data } = context;
    const { recipe } = state;
    const weights = [...model.network.variables()].filter(([, variable]) => variable.trainable);
    this.optimiser = new Optimiser(recipe.optimiser, new Map(weights), recipe.weightDecay);
    this.#batches = new Batches(model, selectSplit(data, 'train'), recipe);
    this.#takeStep = createTrainingStep(model, this.optimiser);
    this.#peakRate = recipe.learningRate ?? optimisers[recipe.optimiser].learningRate(recipe.batch);
    this.#earlierSeconds = state.seconds;
  }

  get #seconds(): number {
    return this.#earlierSeconds + (performance.now() - this.context.startedAt) / 1000;
  }

  /** Trains to the end of the schedule. If the signal stops it, it saves first. */
  async complete(): Promise<void> {
    const { signal } = this.context;
    try {
      await this.#followSchedule();
    } catch (error) {
      if (signal?.aborted && error === signal.reason) await this.#save();
      throw error;
    }
  }

  async #followSchedule(): Promise<void> {
    const { state } = this;
    const { epochs = defaultEpochs, minutes } = state.recipe;
    const batches = this.#batches.from(state.step);
    state.schedule ??= minutes
      ? await this.#warmUp(batches, 60 * minutes)
      : scheduleEpochs(epochs, this.#batches.stepsPerEpoch);
    const { schedule } = state;
    const rateAt = (step: number): number => this.#peakRate * rateShare(schedule, step);
    const isDue = (step: number): boolean => step % schedule.validateEvery === 0 || step === schedule.steps;
    const validateIfDue = async (): Promise<void> => {
      await this.#settle();
      const validated = state.validations.at(-1)?.step ?? (minutes ? schedule.warmupSteps : 0);
      if (isDue(state.step) && state.step > validated) await this.#validate(rateAt(state.step - 1));
    };
    // The run may have been stopped in the middle of one.
    await validateIfDue();
    const start = { step: state.step, seconds: this.#seconds };
    const secondsLeft = (): number =>
      ((this.#seconds - start.seconds) / (state.step - start.step)) * (schedule.steps - state.step);
    for (let step = state.step; step < schedule.steps; step++) {
      await this.#queue(step, (await batches.next()).value, rateAt(step), secondsLeft);
      if (isDue(step + 1)) await validateIfDue();
    }
  }

  /** Raises the rate by the clock, then plans the rest of `budget` seconds from the speed that it saw. */
  async #warmUp(batches: AsyncGenerator<Batch, never>, budget: number): Promise<Schedule> {
    const duration = Math.min(warmupShare * budget, maxWarmupSeconds);
    const start = this.#seconds;
    const ends: number[] = [];
    while (ends.length < 2 || this.#seconds < start + duration) {
      const share = Math.min(1, Math.max(0.01, (this.#seconds - start) / duration));
      await this.#queue(this.state.step, (await batches.next()).value, this.#peakRate * share, () =>
        Math.max(0, budget - this.#seconds),
      );
      await this.#settle();
      ends.push(this.#seconds);
    }
    // The first steps also compile their programs.
    const settled = ends.slice(Math.floor((ends.length - 1) / 4));
    const step = (settled[settled.length - 1] - settled[0]) / (settled.length - 1);
    const validation = await this.#timeValidation();
    const left = budget - this.#seconds;
    if (left - validation < budget / 2) {
      const message =
        `Less than half of the time is left for training: ${Math.ceil(this.#seconds)} s have passed, and a ` +
        `validation takes about ${Math.ceil(validation)} s. Give more \`--minutes\`, or fewer validation images.`;
      this.context.report({ type: 'warning', message });
    }
    return scheduleSeconds(left, { step, validation }, this.state.step, this.#batches.stepsPerEpoch);
  }

  async #timeValidation(): Promise<number> {
    const { data } = this.context;
    const samples = selectSplit(data, 'val');
    const time = async (work: () => Promise<unknown>): Promise<number> => {
      const start = this.#seconds;
      await work();
      return this.#seconds - start;
    };
    const timeImages = (count: number) =>
      time(() => this.#score({ ...data, splits: { val: samples.slice(0, count) } }));
    const setUp = await timeImages(1);
    const perImage = (await timeImages(trialImages)) / Math.min(trialImages, samples.length);
    // The best checkpoint is a third the size of the last.
    return setUp + perImage * samples.length + 1.5 * (await time(() => this.#save()));
  }

  /** Hands a step to the engine while the one before it still runs, so that a GPU can upload its images meanwhile. */
  async #queue(step: number, batch: Batch, rate: number, secondsLeft: () => number): Promise<void> {
    this.context.signal?.throwIfAborted();
    if (this.#seconds - this.state.seconds > maxUnsavedSeconds) await this.#save();
    const result = this.#takeStep(batch, rate, step);
    // Its failure is thrown when its turn comes.
    result.catch(() => {});
    await this.#settle();
    this.#finishStep = async () => this.#record(await result, batch, secondsLeft);
  }

  /** Brings the state level with the weights. */
  async #settle(): Promise<void> {
    const finish = this.#finishStep;
    this.#finishStep = undefined;
    await finish?.();
  }

  #record(result: StepResult, batch: Batch, secondsLeft: () => number): void {
    const { state, context } = this;
    state.step++;
    if (!result.applied) {
      this.#skip(result, batch);
      return;
    }
    this.#skipped = 0;
    const { losses } = result;
    for (const [name, value] of Object.entries(losses))
      state.losses.sums[name] = (state.losses.sums[name] ?? 0) + value;
    state.losses.steps++;
    context.report({
      type: 'step',
      step: state.step,
      steps: state.schedule?.steps,
      epoch: state.step / this.#batches.stepsPerEpoch,
      loss: Object.values(losses).reduce((sum, value) => sum + value),
      losses,
      secondsLeft: secondsLeft(),
    });
  }

  #skip({ losses }: StepResult, { samples }: Batch): void {
    const terms = Object.keys(losses).filter((name) => !Number.isFinite(losses[name]));
    const cause = terms.length > 0 ? `the ${terms.join(' and ')} loss` : 'a gradient';
    const message = `Step ${this.state.step} was not applied: ${cause} is not finite on ${samples.map(({ file }) => file).join(', ')}.`;
    if (++this.#skipped >= Math.min(maxSkippedSteps, this.state.schedule?.steps ?? Infinity)) {
      throw new Error(
        `${message} That makes ${this.#skipped} in a row, so the run has stopped. Try a lower learning rate.`,
      );
    }
    this.context.report({ type: 'warning', message });
  }

  async #score(data: Dataset): Promise<Figures> {
    const most = selectSplit(data, 'val').reduce(
      (count, { objects }) => Math.max(count, objects.length),
      100,
    );
    const { model, signal } = this.context;
    const onProgress = (): void => signal?.throwIfAborted();
    return (await evaluate(model, data, { split: 'val', maxDetections: most, onProgress })).box;
  }

  async #validate(learningRate: number): Promise<void> {
    const { state } = this;
    const { model, data, folder, report } = this.context;
    const box = await this.#score(data);
    const { sums, steps } = state.losses;
    const losses = Object.fromEntries(Object.entries(sums).map(([name, sum]) => [name, sum / steps]));
    const epoch = state.step / this.#batches.stepsPerEpoch;
    const validation = { step: state.step, epoch, seconds: this.#seconds, learningRate, losses, box };
    state.validations.push(validation);
    state.losses = { sums: {}, steps: 0 };
    const isBest = bestOf(state.validations) === validation;
    // The best goes first: a run that is killed between the two writes repeats these steps and writes it again.
    if (isBest) await model.save(folder.best);
    await this.#save();
    report({ type: 'validation', isBest, ...validation });
  }

  async #save(): Promise<void> {
    await this.#settle();
    this.state.seconds = this.#seconds;
    return this.context.folder.saveLast(this.context.model, this.optimiser.state, this.state);
  }
}
