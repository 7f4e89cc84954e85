import type { Detection, DetectionResult } from '@det/models';
import { decodeRle, forEachColumnRun } from './rle.js';

export const byId = <Kind extends HTMLElement>(id: string): Kind => document.getElementById(id) as Kind;

/** Strings become text nodes, so a class's name is never markup. */
function element(tag: string, ...children: (Node | string)[]): HTMLElement {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

/** Steps of the golden angle keep any few classes apart. Each is bright enough for dark text. */
const classColour = (classId: number): string => `hsl(${(137.5 * classId) % 360} 90% 70%)`;

const frame = byId('picture');
const [photo, masks] = ['photo', 'masks'].map(byId<HTMLCanvasElement>);
const contextOf = (canvas: HTMLCanvasElement) => canvas.getContext('2d') as CanvasRenderingContext2D;

/** Phones refuse a canvas of a large photo's size. */
const longestSide = 2048;
const scoresListed = 8;

/** Shows a picture with nothing drawn on it. Given nothing, it shows the invitation. */
export function showPicture(picture?: ImageBitmap): void {
  frame.hidden = !picture;
  byId('invitation').hidden = Boolean(picture);
  byId('boxes').replaceChildren();
  byId('classes').replaceChildren();
  if (!picture) return;
  const scale = Math.min(1, longestSide / Math.max(picture.width, picture.height));
  for (const canvas of [photo, masks]) {
    canvas.width = Math.ceil(scale * picture.width);
    canvas.height = Math.ceil(scale * picture.height);
  }
  frame.style.setProperty('--shape', String(picture.width / picture.height));
  contextOf(photo).imageSmoothingQuality = 'high';
  contextOf(photo).drawImage(picture, 0, 0, photo.width, photo.height);
}

export function showStatus(headline: string, detail = ''): void {
  byId('status').replaceChildren(element('b', headline), detail);
}

/** In shares of the picture, so that lines and captions keep their size on any screen. */
function drawBoxes({ width, height, detections }: DetectionResult): void {
  const marks = detections.toReversed().map(({ label, classId, score, box }) => {
    const caption = element('span', element('bdi', label), score.toFixed(2));
    const mark = element('div', element('i'), element('p', caption));
    const shares = { x1: box.x1 / width, y1: box.y1 / height, x2: box.x2 / width, y2: box.y2 / height };
    for (const [name, share] of Object.entries(shares))
      mark.style.setProperty(`--${name}`, `${100 * share}%`);
    mark.style.setProperty('--tone', classColour(classId));
    return mark;
  });
  byId('boxes').replaceChildren(...marks);
}

function drawMasks({ width, height, detections }: DetectionResult): void {
  const context = contextOf(masks);
  const [across, down] = [masks.width / width, masks.height / height];
  context.clearRect(0, 0, masks.width, masks.height);
  for (const { mask, classId } of detections.toReversed()) {
    if (!mask) continue;
    context.fillStyle = classColour(classId);
    forEachColumnRun(decodeRle(mask), height, (x, top, bottom) => {
      // Columns that share a pixel would each cover a part of it, and leave stripes.
      const [left, right] = [Math.round(across * x), Math.round(across * (x + 1))];
      if (right > left) context.fillRect(left, down * top, right - left, down * (bottom - top));
    });
  }
}

function listClasses(detections: readonly Detection[]): void {
  const rows = [...new Set(detections.map(({ classId }) => classId))].map((id) => {
    const found = detections.filter(({ classId }) => classId === id);
    const scores = found.slice(0, scoresListed).map(({ score }) => score.toFixed(2));
    const row = element(
      'li',
      element('bdi', found[0].label),
      element('b', String(found.length)),
      element('small', scores.join(', '), found.length > scoresListed ? ', …' : ''),
    );
    row.style.setProperty('--tone', classColour(id));
    return row;
  });
  byId('classes').replaceChildren(...rows);
}

/** Draws a result over the picture, and lists it. */
export function showDetections(result: DetectionResult): void {
  drawMasks(result);
  drawBoxes(result);
  listClasses(result.detections);
}
