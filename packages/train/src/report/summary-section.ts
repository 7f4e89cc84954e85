import { describeInterval, type Interval, type Intervals, isTelling } from '../metrics/interval.ts';
import { type Metrics, scoredFields } from '../metrics/metrics.ts';
import type { Analysis } from './analyse.ts';
import { counted, decimal, html, type Markup, percent, whole } from './markup.ts';
import { isTrusted } from './threshold.ts';

function inWords({ chosen, images }: Analysis): string {
  const { objects, detections, found, threshold } = chosen;
  const where = `In ${counted(images, 'image')}, at a threshold of ${threshold},`;
  const wrong = `draws ${counted(detections - found, 'wrong box', 'wrong boxes')}`;
  if (objects === 0) return `${where} the model ${wrong}. The labels have no objects to find.`;
  return `${where} the model finds ${whole(found)} of ${counted(objects, 'object')} and ${wrong}.`;
}

const intervalLine = (interval?: Interval): Markup | undefined =>
  interval && html`<small>${describeInterval(interval)}${isTelling(interval) && ' (95%)'}</small>`;

export function summarySection(analysis: Analysis, metrics: Metrics & Intervals): Markup {
  const { box } = metrics;
  const { best, chosen, metric, threshold } = analysis;
  const tile = (name: string, value: string, meaning: string, interval?: Interval) =>
    html`<div><dt>${name}</dt><dd><b>${value}</b>${intervalLine(interval)}${meaning}</dd></div>`;
  const tiles = [
    tile(
      'AP',
      decimal(box.ap),
      `${metric === 'coco' ? 'COCO' : 'VOC'}'s overall score, from 0 to 1`,
      metrics.interval,
    ),
    box.ap50 !== null && box.ap75 !== null && tile('AP50', decimal(box.ap50), 'AP that forgives loose boxes'),
    ...scoredFields(metrics).map(({ name, words, figures }) =>
      tile(`${words.title} AP`, decimal(figures.ap), `AP of the ${words.labels}`, metrics[`${name}Interval`]),
    ),
    tile('Precision', percent(chosen.precision), 'of the boxes are right'),
    tile('Recall', percent(chosen.recall), 'of the objects are found'),
    tile(
      'Threshold',
      String(threshold),
      isTrusted(best) ? 'gives the best F1' : 'too little found to tune it',
    ),
  ];
  return html`<p class="lead">${inWords(analysis)}</p><dl class="tiles">${tiles}</dl>`;
}
