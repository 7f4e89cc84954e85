import type {
  Figures,
  PlanEvent,
  StageEvent,
  StepEvent,
  TaskEvent,
  TrainEvent,
  Validation,
} from '@det/train';
import { describeAp, type Interval, isStart, scoredFields } from '@det/train/internal';
import { Progress } from '../../progress.ts';
import { note, warn } from '../../terminal.ts';
import { formatCount, formatDuration, formatEpochs, formatFigure } from '../../wording.ts';

/** The share of each step's loss in the one that is shown. */
const lossSmoothing = 0.1;
/** A task that ends sooner than this is not shown. */
const quietMs = 2000;

/** There are no terms when no step was applied since the last validation. */
function formatLoss(losses: Record<string, number>): string {
  const terms = Object.values(losses);
  return formatFigure(terms.length > 0 ? terms.reduce((sum, term) => sum + term) : null);
}

export function describeFigures(validation: Validation): string {
  const describe = ({ ap, ap50 }: Figures, interval?: Interval): string =>
    `${describeAp(ap, interval)}  AP50 ${formatFigure(ap50)}`;
  const ofFields = scoredFields(validation).map(
    ({ name, figures }) => `${name} ${describe(figures, validation[`${name}Interval`])}`,
  );
  return [describe(validation.box, validation.interval), ...ofFields].join('  ');
}

function describeValidation(event: Validation & { isBest: boolean }): string {
  const { stage, epoch, losses, validationLosses, seconds, isBest } = event;
  const heldOut = validationLosses ? `  val loss ${formatLoss(validationLosses)}` : '';
  const descent = isStart(event) ? 'start' : `epoch ${formatEpochs(epoch)}  loss ${formatLoss(losses)}`;
  const moment = stage ? `after ${stage}` : descent + heldOut;
  if (event.images === 0) return `${moment}  ${formatDuration(seconds)}`;
  return `${moment}  ${describeFigures(event)}  ${formatDuration(seconds)}${isBest ? '  best' : ''}`;
}

const describePlan = ({
  steps,
  epochs,
  imagesPerStep,
  optimiser,
  schedule,
  learningRate,
  isTimed,
}: PlanEvent): string =>
  `${isTimed ? 'About ' : ''}${formatCount(steps, 'step')} of ${formatCount(imagesPerStep, 'image')}, ${formatEpochs(epochs)} epochs, ` +
  `with ${optimiser} and the ${schedule} schedule up to a rate of ${Number(learningRate.toPrecision(2))}`;

/** Shows a run's events on stderr. */
export class EventDisplay {
  readonly #steps = new Progress();
  /** The task or the stage's activity that is under way. */
  #task: { name: string; since: number; progress: Progress } | undefined;
  readonly #start = performance.now();
  #loss: number | undefined;

  show(event: TrainEvent): void {
    if (event.type === 'step') this.#showStep(event);
    else if (event.type === 'task' || event.type === 'stage') this.#showTask(event);
    else {
      this.clear();
      if (event.type === 'warning') warn(event.message);
      else note(event.type === 'plan' ? describePlan(event) : describeValidation(event));
    }
  }

  /** Takes any bar off the terminal. */
  clear(): void {
    this.#steps.clear();
    this.#endTask();
  }

  #endTask(): void {
    this.#task?.progress.clear();
    this.#task = undefined;
  }

  #showStep({ step, steps, epoch, loss, secondsLeft }: StepEvent): void {
    this.#endTask();
    const seconds = (performance.now() - this.#start) / 1000;
    this.#loss = this.#loss === undefined ? loss : this.#loss + lossSmoothing * (loss - this.#loss);
    this.#steps.show(
      steps ? step / steps : seconds / (seconds + secondsLeft),
      `epoch ${formatEpochs(epoch)}  step ${step}  loss ${this.#loss.toFixed(3)}  ${formatDuration(secondsLeft)} left`,
    );
  }

  #showTask(event: TaskEvent | StageEvent): void {
    const name = event.type === 'task' ? event.task : `${event.stage}: ${event.activity}`;
    if (this.#task?.name !== name) {
      this.#endTask();
      this.#task = { name, since: performance.now(), progress: new Progress() };
    }
    if (event.type === 'task' && performance.now() - this.#task.since < quietMs) return;
    this.#steps.clear();
    this.#task.progress.show(event.done / (event.total || 1), `${name}  ${event.done} of ${event.total}`);
  }
}
