import { fields } from '../fields/fields.ts';
import { bestOf, isStart, isTooUncertain } from '../history/best.ts';
import type { Validation } from '../history/events.ts';
import { totalLoss } from '../history/loss-means.ts';
import { type Axis, type Line, plotFigure } from './line-plot.ts';
import { counted, decimal, duration, html, type Markup, section, shorten, tenths } from './markup.ts';
import type { RunStatus } from './status-section.ts';

/** A training run so far. */
export interface History {
  /** With `trainOnAll` they score no image. A run that goes on from a trained model has one at step 0. */
  validations: readonly Validation[];
  /** The learning rate of a step, from 0. Without it, the rate is known only at the validations. */
  rateAt?: (step: number) => number;
  /** The training loss at more moments than the validations, of which a short run may have just one. */
  losses?: readonly Pick<Validation, 'epoch' | 'losses'>[];
  /** Without it, the page ends at the last validation, and does not say whether the run goes on. */
  status?: RunStatus;
}

type Position = Pick<Validation, 'step' | 'epoch' | 'seconds'>;

const ratePoints = 200;
const overfitting =
  'A validation loss that rises while the training loss falls means that the model is learning its images by heart: ' +
  'add images or augmentation. ';

function rateLine(descent: readonly Validation[], last: Position, { rateAt }: History): Line['points'] {
  if (!rateAt)
    return descent.filter((one) => !isStart(one)).map(({ epoch, learningRate }) => [epoch, learningRate]);
  const count = Math.min(ratePoints, last.step);
  return Array.from({ length: count }, (_, at) => {
    const step = Math.round((at / Math.max(1, count - 1)) * (last.step - 1));
    return [((step + 1) / last.step) * last.epoch, rateAt(step)];
  });
}

/** Which model the rest of the page is about. */
function subjectOf({ validations, status }: History): string {
  if (!validations.some(({ images }) => images > 0))
    return status?.state === 'running'
      ? 'No photos have been scored so far.'
      : 'No photos were scored, so this page has no AP and no errors.';
  const best = bestOf(validations);
  if (!best) return 'None had a finite loss, so there is no best model.';
  const subject = 'The rest of this page is about best.safetensors,';
  if (best.stage) return `${subject} from the stage “${shorten(best.stage)}”.`;
  if (isStart(best)) return `${subject} which is the model that the run began with.`;
  const origin = `${subject} from epoch ${tenths(best.epoch)}.`;
  const isOutscored = validations.some(({ box }) => (box.ap ?? 0) > (best.box.ap ?? 0));
  return isOutscored && isTooUncertain(best)
    ? `${origin} On so few photos the highest AP is only the luckiest, so the later weights are kept.`
    : origin;
}

/** The scores that have no place on a curve of epochs, or that the curve is measured against. */
const milestones = (validations: readonly Validation[]): Markup[] =>
  validations.flatMap((validation) => {
    const { stage, box } = validation;
    if (box.ap === null) return [];
    if (stage) return html` After the stage “${shorten(stage)}”, AP is ${decimal(box.ap)}.`;
    return isStart(validation) ? html` The run began with an AP of ${decimal(box.ap)}.` : [];
  });

export async function historySection(history: History): Promise<Markup> {
  const { validations, status } = history;
  const descent = validations.filter(({ stage }) => !stage);
  const best = bestOf(validations);
  const { step, epoch, seconds } = status ?? validations.at(-1) ?? { step: 0, epoch: 0, seconds: 0 };
  const soFar = (status?.state ?? 'running') === 'running' && ' so far';
  const outcome = html`${milestones(validations)} ${subjectOf(history)}`;
  if (step === 0)
    return section('Training', html`${duration(seconds)}${soFar}, with no gradient descent.${outcome}`);
  // A stage's validation has the epoch of the best one, which may not be the last.
  const last = status ?? descent.at(-1) ?? { step, epoch, seconds };
  const x: Axis = { label: 'epoch', domain: [0, Math.ceil(last.epoch) || 1], format: '~f' };
  /** No line where the run has no such figure. */
  const lineOver =
    <Moment extends { epoch: number }>(moments: readonly Moment[]) =>
    (name: string, read: (one: Moment) => number | null | undefined, style: Partial<Line> = {}): Line[] => {
      const points = moments.map((one) => [one.epoch, read(one) ?? null] as const);
      return points.some(([, y]) => y !== null) ? [{ name, points, ...style }] : [];
    };
  const [line, training] = [lineOver(descent), lineOver(history.losses ?? descent)];
  const sum = (terms?: Record<string, number>) =>
    terms && Object.keys(terms).length > 0 ? totalLoss(terms) : null;
  const terms = [...new Set((history.losses ?? descent).flatMap(({ losses }) => Object.keys(losses)))];
  const figures = await Promise.all([
    plotFigure('Average precision', 'Higher is better.', {
      x,
      y: { label: '', domain: [0, 1] },
      lines: [
        ...line('AP', ({ box }) => box.ap),
        ...line('AP50', ({ box }) => box.ap50),
        ...fields.flatMap(({ name }) => [
          ...line(`${name} AP`, (validation) => validation[name]?.ap),
          ...line(`${name} AP50`, (validation) => validation[name]?.ap50),
        ]),
      ],
      markers: !best || best.stage ? [] : [{ x: best.epoch, label: 'best' }],
    }),
    plotFigure(
      'Loss',
      `Lower is better. ${descent.some(({ validationLosses }) => validationLosses) ? overfitting : ''}Dashes are the terms of the training loss.`,
      {
        x,
        y: { label: '' },
        lines: [
          ...training('training', ({ losses }) => sum(losses)),
          ...line('validation', ({ validationLosses }) => sum(validationLosses)),
          ...terms.flatMap((term, at) =>
            training(term, ({ losses }) => losses[term], { colour: 2 + at, dashed: true }),
          ),
        ],
      },
    ),
    plotFigure('Learning rate', 'The size of the steps. AP often gains most as the rate comes down.', {
      x,
      y: { label: '', format: '~g' },
      lines: [{ name: 'rate', points: rateLine(descent, last, history) }],
    }),
  ]);
  const scored = validations.filter(({ images }) => images > 0).length;
  return section(
    'Training',
    html`${counted(tenths(last.epoch), 'epoch')}, ${counted(step, 'step')} and ${duration(seconds)}${soFar}${
      scored > 0 && `, with ${counted(scored, 'validation')}`
    }.${outcome}`,
    html`<div class="grid">${figures}</div>`,
  );
}
