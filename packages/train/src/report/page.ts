import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { DetError } from '@det/core';
import { mention } from '@det/core/wording';
import { bestOf } from '../history/best.ts';
import { runFilesOf } from '../history/run-files.ts';
import type { Intervals } from '../metrics/interval.ts';
import type { Metrics } from '../metrics/metrics.ts';
import type { Analysis } from './analyse.ts';
import { classesSection, thresholdSection } from './classes-section.ts';
import { generator, writePage } from './document.ts';
import { confusionSection, errorsSection } from './errors-section.ts';
import { type History, historySection } from './history-section.ts';
import { holdsPhotos, imagesSection, withoutPhotos } from './images-section.ts';
import { keypointsSection } from './keypoints-section.ts';
import { type Content, html, Markup, optionName } from './markup.ts';
import { liveScript, statusSection } from './status-section.ts';
import { summarySection } from './summary-section.ts';

/** How one model did on one split. */
export interface Findings {
  analysis: Analysis;
  metrics: Metrics & Intervals;
}

/**
 * With a `history`, the page is a training run's. Give it `findings` at each best validation: at the others it
 * keeps those that the file has, so that it always describes the best checkpoint, also after a resume.
 */
export type Report = {
  title: string;
  subtitle?: string;
  /** False leaves the photos out of the page, and draws their boxes on grey. */
  reportPhotos?: boolean;
} & ({ findings: Findings; history?: undefined } | { findings?: Findings; history: History });

/** No name can imitate these comments, since its `<` is escaped. */
const fenced = (name: string, content: Content): Markup => html`<!--${name}-->${content}<!--${name}-->`;
const unfence = (name: string, page: string): Markup => new Markup(page.split(`<!--${name}-->`)[1] ?? '');

const readPage = async (file: string): Promise<string> => (existsSync(file) ? readFile(file, 'utf8') : '');

async function renderFindings(
  file: string,
  { findings, history, reportPhotos: hasPhotos = true }: Report,
): Promise<Record<'summary' | 'details', Markup>> {
  if (!findings) {
    // Until this run has scored its best checkpoint, what the file holds is about another model.
    const page = history && bestOf(history.validations)?.images ? await readPage(file) : '';
    const details = unfence('details', page);
    return { summary: unfence('summary', page), details: hasPhotos ? details : withoutPhotos(details) };
  }
  const { analysis, metrics } = findings;
  const [images, keypoints, threshold] = await Promise.all([
    imagesSection(analysis, hasPhotos),
    keypointsSection(analysis, hasPhotos),
    thresholdSection(analysis),
  ]);
  return {
    summary: summarySection(analysis, metrics),
    details: html`${[
      errorsSection(analysis),
      classesSection(analysis, metrics),
      confusionSection(analysis),
      threshold,
      images,
      keypoints,
    ]}`,
  };
}

function photoNotice(details: Markup, hasPhotos: boolean): Content {
  if (!hasPhotos)
    return html`<p class="notice">Photos are left out of this page. It still names their files.</p>`;
  return (
    holdsPhotos(details) &&
    html`<p class="notice">This page holds copies of your photos, so sharing it shares them.
      ${optionName({ reportPhotos: false })} leaves them out.</p>`
  );
}

/**
 * Replaces `file`, atomically, with one page that needs no network. Only a live run's has a script, which reloads it.
 *
 * @example
 * const { samples, detections, metrics } = await detectSplit(model, data);
 * const analysis = analyse(samples, detections, data.classes);
 * await writeReport('report.html', { title: 'pets', findings: { analysis, metrics } });
 */
export async function writeReport(file: string, report: Report): Promise<void> {
  const { title, subtitle, history, reportPhotos = true } = report;
  const { summary, details } = await renderFindings(file, report);
  const status = history?.status;
  await writePage(file, {
    command: history ? 'train' : 'eval',
    title,
    subtitle,
    body: [
      photoNotice(details, reportPhotos),
      status && statusSection(status, history.validations),
      fenced('summary', summary),
      history && (await historySection(history)),
      fenced('details', details),
    ],
    script: status?.state === 'running' ? liveScript : undefined,
  });
}

/**
 * The path for an evaluation's report in `folder`.
 *
 * @throws If the folder holds a training run, or a report.html that no evaluation wrote.
 */
export async function evaluationReportPath(folder: string): Promise<string> {
  const file = join(folder, 'report.html');
  const page = await readPage(file);
  if (existsSync(runFilesOf(folder).last) || page.includes(generator('train').text)) {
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
