import { fields } from '../fields/fields.ts';
import { bestOf } from '../history/best.ts';
import type { Validation } from '../history/events.ts';
import { totalLoss } from '../history/loss-means.ts';
import { type Axis, type Line, plotFigure } from './line-plot.ts';
import { counted, decimal, html, type Markup, section, shorten } from './markup.ts';

/** A training run so far. */
export interface History {
  /** At least one. */
  validations: readonly Validation[];
  /** The learning rate of a step, from 0. Without it, the rate is known only at the validations. */
  rateAt?: (step: number) => number;
  /** The training loss at more moments than the validations, of which a short run may have just one. */
  losses?: readonly Pick<Validation, 'epoch' | 'losses'>[];
}

const ratePoints = 200;

function rateLine(descent: readonly Validation[], { rateAt }: History): Line['points'] {
  const last = descent.at(-1);
  if (!rateAt || !last?.step) return descent.map(({ epoch, learningRate }) => [epoch, learningRate]);
  const count = Math.min(ratePoints, last.step);
  return Array.from({ length: count }, (_, at) => {
    const step = Math.round((at / Math.max(1, count - 1)) * (last.step - 1));
    return [((step + 1) / last.step) * last.epoch, rateAt(step)];
  });
}

export async function historySection(history: History): Promise<Markup> {
  const { validations } = history;
  const descent = validations.filter(({ stage }) => !stage);
  const best = bestOf(validations);
  const { epoch, step, seconds } = validations[validations.length - 1];
  const time =
    seconds < 120 ? counted(Math.round(seconds), 'second') : counted(Math.round(seconds / 60), 'minute');
  const stages = validations.flatMap(({ stage, box }) =>
    stage ? html` After the stage “${shorten(stage)}”, AP is ${decimal(box.ap)}.` : [],
  );
  if (descent.length === 0)
    return section('Training', html`${time}, with no gradient descent.${stages}`, html``);
  const x: Axis = { label: 'epoch', domain: [0, Math.ceil(epoch) || 1], format: '~f' };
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
  const terms = [...new Set(descent.flatMap(({ losses }) => Object.keys(losses)))];
  const figures = await Promise.all([
    plotFigure('Average precision', 'Higher is better. If it still climbs at the end, train for longer.', {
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
      'Lower is better. A validation loss that rises while the training loss falls means that the model is ' +
        'learning its images by heart: add images or augmentation. Dashes are the terms of the training loss.',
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
      lines: [{ name: 'rate', points: rateLine(descent, history) }],
    }),
  ]);
  const epochs = (count: number) => Number(count.toFixed(1));
  const subject = best
    ? `The rest of this page is about best.safetensors, from ${best.stage ? 'the latest stage' : `epoch ${epochs(best.epoch)}`}.`
    : 'None had a finite loss, so there is no best model.';
  return section(
    'Training',
    html`${counted(epochs(epoch), 'epoch')}, ${counted(step, 'step')} and ${time} so far, with
      ${counted(validations.length, 'validation')}.${stages} ${subject}`,
    html`<div class="grid">${figures}</div>`,
  );
}
