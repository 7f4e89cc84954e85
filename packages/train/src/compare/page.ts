import { fields } from '../fields/fields.ts';
import type { Validation } from '../history/events.ts';
import { totalLoss } from '../history/loss-means.ts';
import { writePage } from '../report/document.ts';
import { type Axis, type Line, lineColours, plotFigure } from '../report/line-plot.ts';
import {
  type Content,
  counted,
  html,
  type Markup,
  scrolling,
  section,
  shorten,
  withCode,
} from '../report/markup.ts';
import type { ComparedRun, Comparison } from './comparison.ts';
import { comparisonTables, explainComparison, type Table } from './tables.ts';

const tones = new Map([
  ['better', 'right'],
  ['worse', 'wrong'],
]);

function tableSection({ title, rows: [headings, ...rows] }: Table): Markup {
  const cell = (text: string, column: number): Markup => {
    const tone = headings[column] === 'verdict' && tones.get(text);
    if (column === 0) return html`<th scope="row"><bdi>${shorten(text)}</bdi>`;
    return tone ? html`<td><mark class="${tone}">${text}</mark>` : html`<td>${shorten(text)}`;
  };
  const table = html`<table class="runs"><thead><tr>${headings.map((text) => html`<th scope="col">${shorten(text)}`)}
    <tbody>${rows.map((row) => html`<tr>${row.map(cell)}`)}</table>`;
  return html`<section><h2>${title}</h2>${scrolling(title, table)}</section>`;
}

/** The baseline and the best of the others, as many as there are colours, in the order given. */
function drawnRuns([baseline, ...others]: readonly ComparedRun[]): ComparedRun[] {
  const apOf = ({ scores }: ComparedRun): number => scores.box?.ap ?? -1;
  const best = new Set(others.toSorted((a, b) => apOf(b) - apOf(a)).slice(0, lineColours.length - 1));
  return [baseline, ...others.filter((run) => best.has(run))];
}

async function curvesSection(all: readonly ComparedRun[]): Promise<Content> {
  const runs = drawnRuns(all);
  const figure = (
    title: string,
    meaning: string,
    label: string,
    pointsOf: (run: ComparedRun) => Line['points'],
  ) => {
    // A run keeps its colour in the plots that another is missing from.
    const lines = runs
      .map((run, colour) => ({ name: run.name, colour, points: pointsOf(run) }))
      .filter(({ points }) => points.some(([, y]) => Number.isFinite(y)));
    const end = lines.flatMap(({ points }) => points).reduce((most, [across]) => Math.max(most, across), 0);
    const x: Axis = { label, domain: [0, end || 1], format: '~f' };
    return plotFigure(title, meaning, { x, y: { label: '' }, lines });
  };
  const byEpoch =
    (read: (validation: Validation) => number | null | undefined) =>
    ({ validations }: ComparedRun): Line['points'] =>
      validations.filter(({ stage }) => !stage).map((one) => [one.epoch, read(one) ?? null]);
  const lossCaveat = 'Lower is better. Only the losses of one architecture compare.';
  const figures = await Promise.all([
    figure(
      'AP by epoch',
      "Higher is better. Each curve is from the run's own validation photos.",
      'epoch',
      byEpoch(({ box }) => box.ap),
    ),
    figure(
      'AP by time',
      'What each run reached in the same time, if they ran on like machines.',
      'minutes',
      ({ validations }) => validations.map(({ seconds, box }) => [seconds / 60, box.ap]),
    ),
    ...fields.map(({ name, words }) =>
      figure(
        `${words.title} AP by epoch`,
        `AP of the ${words.labels}.`,
        'epoch',
        byEpoch((one) => one[name]?.ap),
      ),
    ),
    figure('Training loss', lossCaveat, 'epoch', ({ losses }) =>
      losses.map(({ epoch, loss }) => [epoch, loss]),
    ),
    figure(
      'Validation loss',
      lossCaveat,
      'epoch',
      byEpoch(({ validationLosses }) => validationLosses && totalLoss(validationLosses)),
    ),
  ]);
  const which = runs.length < all.length ? `The baseline and the ${runs.length - 1} best of the others.` : '';
  return figures.some(Boolean) && section('Curves', which, html`<div class="grid pairs">${figures}</div>`);
}

/**
 * Replaces `file`, atomically, with one page of a comparison's tables and overlaid curves. It holds no photos, and needs
 * no network and no script.
 *
 * @example
 * await writeComparison('compare.html', await compareRuns(['runs/small', 'runs/large']));
 */
export async function writeComparison(file: string, comparison: Comparison): Promise<void> {
  const { runs, warnings } = comparison;
  const tables = comparisonTables(comparison).map(tableSection);
  await writePage(file, {
    command: 'compare',
    title: `${counted(runs.length, 'run')}, against ${runs[0].name}`,
    body: [
      html`<p class="meaning">${withCode(explainComparison(comparison).join(' '))}</p>`,
      warnings.length > 0 &&
        html`<div class="status stopped">${warnings.map((text) => html`<p>${withCode(shorten(text, 600))}</p>`)}</div>`,
      tables.slice(0, -1),
      await curvesSection(runs),
      tables.slice(-1),
    ],
  });
}
