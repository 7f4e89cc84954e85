import type { Validation } from '../history/events.ts';
import { counted, duration, html, type Markup, optionName, shorten, tenths, whole } from './markup.ts';
import { type Outlook, outlookOf } from './outlook.ts';

/** Where a run stands. */
export interface RunStatus extends Pick<Validation, 'step' | 'epoch' | 'seconds'> {
  state: 'running' | 'finished' | 'stopped' | 'failed';
  /** The length of its schedule, once that is known. */
  steps?: number;
  /** Why it failed. */
  message?: string;
}

/** A live run's page is rewritten, and reloads itself, this often. */
export const refreshSeconds = 10;
/** A page that is older than this is taken for that of a killed run, which had no chance to say so. */
const silentSeconds = 180;

/** Reloads the page unless its reader is busy with it, and keeps the folded classes open across a reload. */
export const liveScript = `
const status = document.querySelector('.status');
const folded = document.querySelector('details');
if (folded && history.state?.isOpen) folded.open = true;
const noteSilence = () => status.classList.toggle('silent', Date.now() - status.dataset.written > ${1000 * silentSeconds});
noteSilence();
setInterval(() => {
  noteSilence();
  if (document.querySelector(':popover-open') || String(getSelection())) return;
  history.replaceState({ isOpen: folded?.open }, '');
  location.reload();
}, ${1000 * refreshSeconds});
`;

const outlookWords: Record<Outlook['helps'], string> = {
  probably: 'Longer training would probably help.',
  little: 'Longer training would probably gain little.',
  no: 'Longer training would not help.',
  unknown: 'It is not known whether longer training would help.',
};

function inWords(status: RunStatus, validations: readonly Validation[]): Markup {
  const { state, step, steps, epoch, seconds, message = '' } = status;
  const place = step > 0 && ` at step ${whole(step)}${steps ? ` of ${whole(steps)}` : ''},`;
  const moment = html`${place} after ${duration(seconds)}.`;
  if (state === 'running')
    return html`<p class="live"><b>Training</b>${moment} This page reloads itself until the run ends.</p>
      <p class="lost"><b>No news</b> from the run for over ${duration(silentSeconds)}. It was last seen${moment}
      If it was killed, go on with ${optionName('resume')}.</p>`;
  if (state === 'stopped') return html`<p><b>Stopped</b>${moment} Go on with ${optionName('resume')}.</p>`;
  if (state === 'failed') return html`<p><b>Failed</b>${moment} ${shorten(message, 400)}</p>`;
  if (step === 0) return html`<p><b>Finished</b>${moment}</p>`;
  const { helps, reason } = outlookOf(validations);
  const early = step < (steps ?? 0) && ', early, since AP had stopped rising';
  return html`<p><b>Finished</b> after ${counted(tenths(epoch), 'epoch')} and ${duration(seconds)}${early}.</p>
    <p><b>${outlookWords[helps]}</b> ${reason}</p>`;
}

/** Whether a run goes on or how it ended, and for a finished one whether a longer run would help. */
export const statusSection = (status: RunStatus, validations: readonly Validation[]): Markup =>
  html`<div class="status ${status.state}" role="status"${
    status.state === 'running' && html` data-written="${Date.now()}"`
  }>${inWords(status, validations)}</div>`;
