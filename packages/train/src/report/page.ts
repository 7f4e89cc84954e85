import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { DetError } from '@det/core';
import { sealed, writeFileAtomically } from '@det/core/internal';
import { mention } from '@det/core/wording';
import { lastCheckpointOf } from '../history/last-checkpoint.ts';
import type { Metrics } from '../metrics/metrics.ts';
import type { Analysis } from './analyse.ts';
import { classesSection, thresholdSection } from './classes-section.ts';
import { confusionSection, errorsSection } from './errors-section.ts';
import { type History, historySection } from './history-section.ts';
import { imagesSection } from './images-section.ts';
import { type Content, html, Markup, shorten } from './markup.ts';
import { style } from './style.ts';
import { summarySection } from './summary-section.ts';

/** How one model did on one split. */
export interface Findings {
  analysis: Analysis;
  metrics: Metrics;
}

/**
 * With a `history`, the page is a training run's. Give it `findings` at each best validation: at the others it
 * keeps those that the file has, so that it always describes the best checkpoint, also after a resume.
 */
export type Report = { title: string; subtitle?: string } & (
  | { findings: Findings; history?: undefined }
  | { findings?: Findings; history: History }
);

const generator = (command: 'train' | 'eval'): Markup =>
  html`<meta name="generator" content="det ${command}">`;

/** No name can imitate these comments, since its `<` is escaped. */
const fenced = (name: string, content: Content): Markup => html`<!--${name}-->${content}<!--${name}-->`;
const unfence = (name: string, page: string): Markup => new Markup(page.split(`<!--${name}-->`)[1] ?? '');

const readPage = async (file: string): Promise<string> => (existsSync(file) ? readFile(file, 'utf8') : '');

async function renderFindings(
  file: string,
  findings?: Findings,
): Promise<Record<'summary' | 'details', Content>> {
  if (!findings) {
    const page = await readPage(file);
    return { summary: unfence('summary', page), details: unfence('details', page) };
  }
  const { analysis, metrics } = findings;
  const [images, threshold] = await Promise.all([imagesSection(analysis), thresholdSection(analysis)]);
  return {
    summary: summarySection(analysis, metrics),
    details: [
      errorsSection(analysis),
      classesSection(analysis, metrics),
      confusionSection(analysis),
      threshold,
      images,
    ],
  };
}

/**
 * Replaces `file`, atomically, with one page that needs no network and no script.
 *
 * @example
 * const { samples, detections, metrics } = await detectSplit(model, data);
 * const analysis = analyse(samples, detections, data.classes);
 * await writeReport('report.html', { title: 'pets', findings: { analysis, metrics } });
 */
export async function writeReport(
  file: string,
  { title, subtitle, findings, history }: Report,
): Promise<void> {
  const { summary, details } = await renderFindings(file, findings);
  const page = html`<!doctype html>
    <html lang="en"><head><meta charset="utf-8">${generator(history ? 'train' : 'eval')}
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
    <link rel="icon" href="data:,"><title>${shorten(title)}</title><style>${new Markup(style)}</style></head>
    <body><main><header><h1>${shorten(title)}</h1>${subtitle && html`<p>${shorten(subtitle, 300)}</p>`}</header>
    ${fenced('summary', summary)}
    ${history && (await historySection(history))}
    ${fenced('details', details)}
    </main></body></html>`;
  await writeFileAtomically(file, [sealed(Buffer.from(page.text), 'report.html')]);
}

/**
 * The path for an evaluation's report in `folder`.
 *
 * @throws If the folder holds a training run, or a report.html that no evaluation wrote.
 */
export async function evaluationReportPath(folder: string): Promise<string> {
  const file = join(folder, 'report.html');
  const page = await readPage(file);
  if (existsSync(lastCheckpointOf(folder)) || page.includes(generator('train').text)) {
    throw new DetError(
      'cannot-write',
      `${folder} holds a training run, whose report would be lost. Choose another ${mention('out')}, such as ${join(folder, 'eval')}.`,
      { option: 'out' },
    );
  }
  if (page && !page.includes(generator('eval').text)) {
    throw new DetError(
      'cannot-write',
      `${file} was not written by det, and would be lost. Move it, or choose another ${mention('out')}.`,
      { option: 'out' },
    );
  }
  return file;
}
