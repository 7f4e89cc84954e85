// The picture with its detections, drawn at the size that it has on the screen.
import type { Box } from '@det/core';
import { byId } from './dom.ts';
import { type Coloured, draw } from './drawing.ts';
import { openPicture, type Photo } from './photo.ts';

const canvas = byId<HTMLCanvasElement>('picture');

/** In CSS pixels. Captions are smaller in a small picture, so that more of them have room. */
const fontSizes = { least: 10, most: 14, ofMeanSide: 1 / 52 };

interface Scene {
  /** What the picture is made from. */
  source?: Blob;
  picture?: Promise<ImageBitmap | undefined>;
  result?: Coloured;
}

let wanted: Scene = {};
let drawn: { picture?: ImageBitmap; result?: Coloured } = {};

function redraw(): void {
  const { picture, result } = drawn;
  canvas.hidden = !picture;
  if (!picture) return;
  canvas.style.setProperty('--shape', String(picture.width / picture.height));
  const { width, height } = canvas.getBoundingClientRect();
  canvas.width = Math.max(1, Math.round(devicePixelRatio * width));
  canvas.height = Math.max(1, Math.round(devicePixelRatio * height));
  const { least, most, ofMeanSide } = fontSizes;
  const fontSize = Math.round(Math.min(Math.max(least, ofMeanSide * Math.sqrt(width * height)), most));
  draw(canvas.getContext('2d') as CanvasRenderingContext2D, picture, result, devicePixelRatio * fontSize);
}

const isSameResult = (a?: Coloured, b?: Coloured): boolean =>
  a?.detections.length === b?.detections.length &&
  (a?.detections ?? []).every((detection, at) => detection === b?.detections[at]);

/** A picture appears together with its own result, so the boxes of a moving scene line up however slow the model is. */
export async function showOnStage(photo?: Photo, result?: Coloured): Promise<void> {
  const source = photo?.preview ?? photo?.file;
  const former = wanted;
  if (source === former.source && isSameResult(result, former.result)) return;
  const scene = {
    source,
    result,
    picture: source === former.source ? former.picture : photo && openPicture(photo),
  };
  wanted = scene;
  canvas.ariaBusy = 'true';
  const picture = await scene.picture;
  if (wanted.picture !== scene.picture && picture !== drawn.picture) picture?.close();
  if (wanted !== scene) return;
  if (picture !== drawn.picture) drawn.picture?.close();
  drawn = { picture, result };
  redraw();
  canvas.ariaBusy = 'false';
}

const areaOf = ({ x1, y1, x2, y2 }: Box): number => (x2 - x1) * (y2 - y1);

/** Names the smallest object under the pointer, since a crowd has no room for every caption. */
function nameObjectAt({ offsetX, offsetY }: PointerEvent): void {
  const { width = 0, height = 0, detections = [] } = drawn.result ?? {};
  const x = (offsetX * width) / canvas.clientWidth;
  const y = (offsetY * height) / canvas.clientHeight;
  const [found] = detections
    .filter(({ box }) => box.x1 <= x && x <= box.x2 && box.y1 <= y && y <= box.y2)
    .sort((a, b) => areaOf(a.box) - areaOf(b.box));
  canvas.title = found ? `${found.label} ${found.score.toFixed(2)}` : '';
}

canvas.addEventListener('pointermove', nameObjectAt);
new ResizeObserver(redraw).observe(byId('frame'));
