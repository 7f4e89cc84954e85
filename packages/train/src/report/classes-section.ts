import { type Metrics, scoredFields } from '../metrics/metrics.ts';
import type { Analysis, ClassAnalysis } from './analyse.ts';
import { type Axis, type Line, lineColours, plotFigure } from './line-plot.ts';
import {
  counted,
  decimal,
  html,
  type Markup,
  optionName,
  percent,
  scrolling,
  section,
  shorten,
  whole,
} from './markup.ts';
import { isTrusted, leastEvidence } from './threshold.ts';

/** Further classes are folded away. */
const openRows = 15;

const share = (label: string): Axis => ({ label, domain: [0, 1], format: '.0%' });

export async function thresholdSection(analysis: Analysis): Promise<Markup> {
  const { best, sweep, threshold, classes } = analysis;
  const line = (name: string, key: 'f1' | 'precision' | 'recall'): Line => ({
    name,
    points: sweep.map((point) => [point.threshold, point[key]]),
  });
  const labelled = classes.filter(({ objects }) => objects > 0);
  const drawn = labelled.toSorted((a, b) => b.objects - a.objects).slice(0, lineColours.length);
  const figures = await Promise.all([
    plotFigure(
      'By threshold',
      'Raise the threshold for fewer wrong boxes, or lower it for fewer missed objects. F1 balances the two.',
      {
        x: { label: 'threshold' },
        y: share(''),
        lines: [line('F1', 'f1'), line('precision', 'precision'), line('recall', 'recall')],
        markers: [{ x: threshold, label: String(threshold) }],
      },
    ),
    drawn.length > 0 &&
      plotFigure(
        'Precision against recall',
        `What each class can reach at any threshold. The nearer to the top right corner, the better.${
          drawn.length < labelled.length ? ` These are the ${drawn.length} commonest classes.` : ''
        }`,
        {
          x: share('recall'),
          y: share('precision'),
          lines: drawn.map(({ name, curve }) => ({ name, points: curve.map((y, at) => [at / 100, y]) })),
        },
      ),
  ]);
  const choice = isTrusted(best)
    ? html`F1 is best at ${threshold}, where it is ${percent(best.f1)}. Training stores its own best threshold in the
        checkpoint, and ${optionName('threshold')} chooses another.`
    : html`This page counts at ${threshold}. Tuning the threshold takes an F1 of ${percent(leastEvidence.f1)} with
        ${leastEvidence.found} objects found, which no threshold gives here.`;
  return section(
    'Threshold',
    html`A detection is kept when its score is above the threshold. ${choice}`,
    html`<div class="grid">${figures}</div>`,
  );
}

export function classesSection({ classes }: Analysis, metrics: Metrics): Markup {
  // A class without objects has no AP, and comes last.
  const apOf = (classId: number): number => metrics.classes[classId].ap ?? 2;
  const present = [...classes.entries()]
    .filter(([, { objects, detections }]) => objects + detections > 0)
    .sort(([first, a], [second, b]) => apOf(first) - apOf(second) || b.objects - a.objects);
  const bar = (fraction: number | null) =>
    fraction
      ? html`<td class="bar" style="--share:${percent(fraction)}">${percent(fraction)}`
      : html`<td>${percent(fraction)}`;
  const row = ([classId, { name, objects, precision, recall }]: [number, ClassAnalysis]) => {
    const own = metrics.classes[classId];
    return html`<tr><th><bdi>${shorten(name)}</bdi><td>${whole(objects)}${bar(precision)}${bar(recall)}<td>${decimal(own.ap)}${scoredFields(
      own,
    ).map(({ figures }) => html`<td>${decimal(figures.ap)}`)}`;
  };
  const table = (rows: typeof present) =>
    scrolling(
      'Classes',
      html`<table class="classes"><thead><tr><th>Class<th>Objects<th>Precision<th>Recall<th aria-sort="ascending">AP${scoredFields(
        metrics,
      ).map(({ words }) => html`<th>${words.title} AP`)}<tbody>${rows.map(row)}</table>`,
    );
  const folded = present.slice(openRows);
  const absent = classes.length - present.length;
  return section(
    'Classes',
    html`The weakest come first, by AP. Low precision means wrong boxes of that class, and low recall means that its objects
      go unfound. A class with few objects has unsteady figures, and usually needs more examples.
      ${absent > 0 && `Left out, with no objects and no detections: ${counted(absent, 'class', 'classes')}.`}`,
    [
      present.length > 0 && table(present.slice(0, openRows)),
      folded.length > 0 &&
        html`<details><summary>${counted(folded.length, 'more class', 'more classes')}</summary>${table(folded)}</details>`,
    ],
  );
}
