// What was found, in words: a headline, remarks, and a row for each class.
import type { Result } from './api.ts';
import { byId, element, formatCount, setText } from './dom.ts';
import type { Coloured } from './drawing.ts';
import type { Photo } from './photo.ts';

const scoresListed = 7;
/** The server itself reports a stuck detector only after `stallSeconds`. */
const patienceMs = 10_000;

function remarksOn({ outcome, sentAt }: Photo): string[] {
  const isLate = sentAt !== undefined && performance.now() - sentAt > patienceMs;
  const { width, height, detections, truncated, damaged, pages } = outcome?.result ?? {};
  return [
    isLate && `No answer for over ${patienceMs / 1000} s. The server is slow, busy or stuck`,
    width && `${width} × ${height} pixels, ${outcome?.milliseconds} ms`,
    truncated && `Only the best ${detections?.length} are shown`,
    damaged && 'The file is damaged, so part of the picture may be wrong',
    pages && `This is the first of ${pages} pages or frames`,
  ].filter((remark) => typeof remark === 'string');
}

function headlineOf(photo?: Photo, result?: Result): string {
  if (result) return formatCount(result.detections.length, 'object');
  if (!photo) return 'No photo yet';
  if (photo.outcome) return 'No result';
  return photo.sentAt === undefined ? 'Waiting for the server…' : 'Detecting…';
}

export function showStatus(photo?: Photo, result?: Result): void {
  setText(byId('headline'), headlineOf(photo, result));
  setText(byId('remarks'), photo ? remarksOn(photo).join('. ') : '');
}

/** By class. A row stays in the page for as long as its class is found, so it keeps the focus. */
const rows = new Map<number, HTMLButtonElement>();

function addRow(classId: number, onPress: (classId: number) => void): HTMLButtonElement {
  const row = element('button', element('bdi'), element('b'), element('small'));
  row.addEventListener('click', () => onPress(classId));
  const next = Math.min(...[...rows.keys()].filter((other) => other > classId));
  byId('classes').insertBefore(row, rows.get(next) ?? null);
  rows.set(classId, row);
  return row;
}

/** Lists the classes in the model's order. A row is pressed to draw its class alone. */
export function listClasses(
  result: Coloured | undefined,
  pressedId: number | undefined,
  onPress: (classId: number) => void,
): void {
  const detections = result?.detections ?? [];
  const classIds = new Set(detections.map(({ classId }) => classId));
  byId('classes-hint').hidden = classIds.size < 2;
  for (const [classId, row] of rows) {
    if (classIds.has(classId)) continue;
    row.remove();
    rows.delete(classId);
  }
  for (const id of classIds) {
    const row = rows.get(id) ?? addRow(id, onPress);
    const found = detections.filter(({ classId }) => classId === id);
    const scores = found.slice(0, scoresListed).map(({ score }) => score.toFixed(2));
    if (found.length > scoresListed) scores.push('…');
    for (const [at, text] of [found[0].label, String(found.length), scores.join(', ')].entries()) {
      setText(row.children[at], text);
    }
    row.style.setProperty('--tone', result?.colours.get(id) ?? null);
    row.ariaPressed = String(id === pressedId);
  }
}
