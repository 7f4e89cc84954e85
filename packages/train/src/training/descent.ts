import { DetError, RanksError } from '@det/core';
import { mention } from '@det/core/wording';
import type { Batch } from '../batches/batches.ts';
import { trainDefaults } from '../defaults.ts';
import { hasStalled } from '../history/best.ts';
import { addLosses, totalLoss } from '../history/loss-means.ts';
import { heedStop } from './job.ts';
import type { Learner, StepOutcome } from './learner.ts';
import { extendTrace } from './loss-trace.ts';
import type { Run } from './run.ts';
import { type Pace, type Schedule, scheduleDefault, scheduleEpochs, schedules } from './schedule.ts';
import { planTime, refit, type TimePlan, usualSeconds } from './time-plan.ts';
import type { Validator } from './validator.ts';

/** A timed run warms up, and measures its speed, for this share of its time. */
const warmupShare = 0.08;
const maxWarmupSeconds = 300;
/** Before that, it decodes images for at most this share. */
const fillShare = 0.05;
/** And for about this share it tries out a validation. */
const trialShare = 0.01;
/** It corrects its length about this many times, each by the speed of at least a few steps. */
const refits = 20;
const leastTimedSteps = 8;
/** A run stops after this many steps in a row that could not be applied, or when it ends with nothing but those. */
const maxSkippedSteps = 10;
/** Where validations are further apart than this, the last checkpoint is also saved between them. */
const maxUnsavedSeconds = 600;

/** The loop of gradient descent. */
export class Descent {
  readonly #groups: AsyncGenerator<Batch[], never>;
  #skipped = 0;
  /** What the last validation took, or else what a timed run's plan expects. */
  #validationSeconds = 0;
  /** Whether a launcher has shown that it may be about to kill the ranks. */
  #isWarned = false;
  /** Whether the last checkpoint was written just now, so that a stop need not write it again. */
  #isSaved = false;
  /** Waits for the step that the engine has been given, and counts it. */
  #finishStep: (() => Promise<void>) | undefined;

  constructor(
    readonly run: Run,
    readonly learner: Learner,
    readonly validator: Validator,
  ) {
    this.#groups = learner.from(run.state.step);
  }

  /** Trains to the end of the schedule, or until the score stalls. Whatever else ends it, it saves first. */
  async complete(): Promise<void> {
    const { job, state } = this.run;
    // mpirun and Slurm send SIGCONT before SIGTERM. After Ctrl-C, that is one of the two seconds that mpirun allows.
    const heedWarning = (): void => {
      this.#isWarned = true;
    };
    if (job.ranks.size > 1) process.on('SIGCONT', heedWarning);
    try {
      state.schedule ??= await this.#schedule();
      this.#announce(state.schedule);
      await this.#follow(state.schedule);
    } catch (error) {
      if (!job.ranks.isStop(error)) await this.#saveAfter(error);
      else if (!this.#isSaved) await this.#save();
      throw error;
    } finally {
      process.off('SIGCONT', heedWarning);
    }
  }

  async #schedule(): Promise<Schedule> {
    const { epochs, minutes, validateEvery } = this.run.state.recipe;
    const { stepsPerEpoch } = this.learner;
    if (minutes) return this.#scheduleTime(60 * minutes);
    return epochs
      ? scheduleEpochs(epochs, stepsPerEpoch, validateEvery)
      : scheduleDefault(stepsPerEpoch, validateEvery);
  }

  #announce({ steps }: Schedule): void {
    const { job, state, globalBatch, peakRate } = this.run;
    const { optimiser, schedule, accumulate } = state.recipe;
    job.report({
      type: 'plan',
      steps,
      epochs: steps / this.learner.stepsPerEpoch,
      imagesPerStep: Math.min(globalBatch, job.data.splits.train.length) * accumulate,
      optimiser,
      schedule,
      learningRate: peakRate,
      isTimed: state.deadline !== undefined,
    });
  }

  /** Keeps the steps since the last checkpoint, if that can be done. The failure to report remains `error`. */
  async #saveAfter(error: unknown): Promise<void> {
    const { job, state } = this.run;
    // Ranks save together, which they cannot where one has failed alone.
    if (job.ranks.size > 1 && !(error instanceof RanksError)) return;
    await this.#settle().catch(() => {});
    // Weights that have diverged are worth less than those of the last checkpoint.
    if (this.#hasDiverged) return;
    try {
      await this.#save();
      const message = `The run is saved at step ${state.step}. Once the error is put right, go on with ${mention('resume')}.`;
      job.report({ type: 'warning', message });
    } catch {
      // The last checkpoint is still whole.
    }
  }

  get #hasDiverged(): boolean {
    return this.#skipped >= Math.min(maxSkippedSteps, this.run.state.schedule?.steps ?? Infinity);
  }

  async #follow(planned: Schedule): Promise<void> {
    const { run, learner } = this;
    const { state } = run;
    const { minutes, patience } = state.recipe;
    let schedule = planned;
    const paceAt = (step: number): Pace => schedules[state.recipe.schedule](schedule, step);
    const isDue = (step: number): boolean => step % schedule.validateEvery === 0 || step === schedule.steps;
    /** Resolves with whether to go on. */
    const validateIfDue = async (): Promise<boolean> => {
      await this.#settle();
      const validated = Math.max(state.validations.at(-1)?.step ?? 0, minutes ? schedule.warmupSteps : 0);
      if (isDue(state.step) && state.step > validated)
        this.#validationSeconds = await run.time(() => this.#validate(paceAt(state.step - 1)));
      return !hasStalled(state.validations, patience);
    };
    // The run may have been stopped in the middle of one.
    let goesOn = await validateIfDue();
    const start = { step: state.step, seconds: run.seconds };
    const secondsLeft = (): number =>
      ((run.seconds - start.seconds) / (state.step - start.step)) * (schedule.steps - state.step);
    const durations: number[] = [];
    for (let step = state.step; goesOn && step < schedule.steps; step++) {
      learner.batches.steps = schedule.steps * learner.batchesPerStep;
      const isRefitDue = durations.length + 1 >= Math.max(schedule.steps / refits, leastTimedSteps);
      const seconds = await run.time(async () => {
        await this.#queue(step, paceAt(step), secondsLeft);
        // Otherwise the step in flight would not be timed.
        if (isRefitDue || isDue(step + 1)) await this.#settle();
      });
      if (isDue(step + 1)) goesOn = await validateIfDue();
      if (!state.deadline) continue;
      durations.push(seconds);
      if (isRefitDue) schedule = await this.#refit(schedule, state.deadline, durations.splice(0));
    }
  }

  /** Corrects a timed run's length by rank 0's clock. `durations` are the seconds of the latest steps. */
  async #refit(schedule: Schedule, deadline: number, durations: number[]): Promise<Schedule> {
    const { run } = this;
    const costs = { step: usualSeconds(durations), validation: this.#validationSeconds };
    run.state.schedule = await run.job.ranks.first(() =>
      refit(schedule, { step: run.state.step, seconds: run.seconds, deadline }, costs),
    );
    return run.state.schedule;
  }

  /** Follows the start of the schedule by the clock, and resolves with the seconds that a step takes. */
  async #warmUp(budget: number): Promise<number> {
    const { run } = this;
    const duration = Math.min(warmupShare * budget, maxWarmupSeconds);
    const ticks = { warmupSteps: 100, steps: (100 * budget) / duration };
    const start = await run.clock();
    const ends: number[] = [];
    for (let now = start; ends.length < 2 || now < start + duration; ends.push(now)) {
      const tick = Math.min((100 * (now - start)) / duration, 99);
      const pace = schedules[run.state.recipe.schedule](ticks, tick);
      await this.#queue(run.state.step, pace, () => Math.max(0, budget - run.seconds));
      await this.#settle();
      now = await run.clock();
    }
    // The first steps also compile their programs.
    const settled = ends.slice(Math.floor((ends.length - 1) / 4));
    return (settled[settled.length - 1] - settled[0]) / (settled.length - 1);
  }

  /** Measures a step and a save, and plans by rank 0's clock. */
  async #scheduleTime(budget: number): Promise<Schedule> {
    const { run } = this;
    // Steps that also fill the cache are slower than the later ones, so the run would end early.
    const filledBy = run.seconds + fillShare * budget;
    await this.learner.batches.fillCache(() => run.seconds < filledBy && !run.job.signal?.aborted);
    const step = await this.#warmUp(budget);
    // The best checkpoint is at most half the size of the last.
    const files = 1.5 * (await run.time(() => this.#save()));
    const plan = await run.job.ranks.first(() => this.#plan(budget, step, files));
    run.state.validationImages = plan.images;
    run.state.deadline = budget - plan.stageSeconds;
    this.#validationSeconds = plan.validationSeconds;
    return plan.schedule;
  }

  /** Shares out what is left of `budget` seconds among steps, validations and stages. `step` and `files` are seconds. */
  async #plan(budget: number, step: number, files: number): Promise<TimePlan> {
    const { run } = this;
    const { job, state } = run;
    const { train, val } = job.data.splits;
    const { image, validation } = await this.validator.estimate(trialShare * budget);
    const sharedImage = image / job.ranks.size;
    const stages = (job.model.network.stages ?? []).map(({ cost }) => cost * train.length * image);
    const { validationImages, validateEvery = trainDefaults.validateEvery } = state.recipe;
    const available = Math.min(val.length, validationImages ?? Infinity);
    const plan = planTime(
      budget - run.seconds,
      { step, image: sharedImage, validation: validation + files, stages },
      {
        warmupSteps: state.step,
        stepsApart: validateEvery * this.learner.stepsPerEpoch,
        images: available,
        maySample: !validationImages,
      },
    );
    const { schedule, images } = plan;
    const warn = (message: string): void => job.report({ type: 'warning', message });
    const whole = Math.ceil(validation + available * sharedImage);
    if (images < available) {
      warn(
        `Validating on ${images} of the ${available} images, since all would take about ${whole} s each time.`,
      );
    }
    if ((schedule.steps - state.step) * step < budget / 3) {
      const fitting = Math.ceil(stages.reduce((sum, seconds) => sum + seconds, 0));
      warn(
        `Less than a third of the time is left for gradient descent: ${Math.ceil(run.seconds)} s have passed` +
          `${fitting ? `, the later stages take about ${fitting} s` : ''}, and a validation about ${whole} s. ` +
          `Give more ${mention('minutes')}.`,
      );
    }
    return plan;
  }

  /** Hands a step to the engine while the one before it still runs, so that a GPU can upload its images meanwhile. */
  async #queue(step: number, { share, momentum }: Pace, secondsLeft: () => number): Promise<void> {
    const { run } = this;
    let group: Batch[] = [];
    const isSaveDue = await run.job.ranks.gather(async () => {
      group = (await this.#groups.next()).value;
      run.job.signal?.throwIfAborted();
      return this.#isWarned || run.seconds - run.savedAt > maxUnsavedSeconds;
    });
    if (isSaveDue.includes(true)) {
      await this.#save();
      this.#isWarned = false;
      this.#isSaved = true;
      await heedStop(run.job);
      this.#isSaved = false;
    }
    const rate = run.peakRate * share;
    const outcome = this.learner.learn(group, rate, step, momentum);
    // Its failure is thrown when its turn comes.
    outcome.catch(() => {});
    // The engine has this step, so it must be counted even if the one before it throws.
    await this.#settle().finally(() => {
      this.#finishStep = async () => this.#record(await outcome, rate, secondsLeft);
    });
  }

  /** Waits for the step in flight, and counts it. */
  async #settle(): Promise<void> {
    const finish = this.#finishStep;
    this.#finishStep = undefined;
    await finish?.();
  }

  async #record(outcome: StepOutcome, learningRate: number, secondsLeft: () => number): Promise<void> {
    const { state, job } = this.run;
    state.step++;
    if (!outcome.applied) {
      const files = await job.ranks.gather(() => outcome.suspects.map(({ file }) => file));
      await job.ranks.together(() => this.#skip(outcome.losses, files.flat()));
      return;
    }
    this.#skipped = 0;
    const { losses } = outcome;
    const epoch = state.step / this.learner.stepsPerEpoch;
    state.losses = addLosses(state.losses, losses);
    state.trace = extendTrace(state.trace, epoch, losses);
    job.report({
      type: 'step',
      step: state.step,
      steps: state.schedule?.steps,
      epoch,
      learningRate,
      loss: totalLoss(losses),
      losses,
      secondsLeft: secondsLeft(),
    });
  }

  #skip(losses: StepOutcome['losses'], suspects: readonly string[]): void {
    const { state, job } = this.run;
    const terms = Object.keys(losses).filter((name) => !Number.isFinite(losses[name]));
    const cause = terms.length > 0 ? `the ${terms.join(' and ')} loss` : 'a gradient';
    const files = suspects.join(', ') || 'its batches together';
    const message = `Step ${state.step} was not applied: ${cause} is not finite on ${files}.`;
    this.#skipped++;
    if (this.#hasDiverged) {
      throw new DetError(
        'diverged',
        `${message} That makes ${this.#skipped} in a row, so the run has stopped. Try a lower learning rate.`,
        { option: 'learningRate' },
      );
    }
    job.report({ type: 'warning', message });
  }

  async #validate({ share }: Pace): Promise<void> {
    const { run, learner } = this;
    const moment = { epoch: run.state.step / learner.stepsPerEpoch, learningRate: run.peakRate * share };
    const validate = () => this.validator.validate(moment);
    const event = await (learner.average?.lend(validate) ?? validate());
    await this.#save();
    run.job.report(event);
  }

  async #save(): Promise<void> {
    await this.#settle();
    await this.run.save(this.learner.state);
  }
}
