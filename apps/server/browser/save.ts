import type { Result } from './api.ts';
import { element } from './dom.ts';
import { type Coloured, draw } from './drawing.ts';
import type { Photo } from './photo.ts';
import { savedName } from './quoting.ts';

/** A small picture is enlarged to this, so that its captions have room. */
const leastLongSide = 1024;
const fontSizeOfMeanSide = 1 / 56;

function save(content: Blob, name: string): void {
  const href = URL.createObjectURL(content);
  Object.assign(element('a'), { href, download: name }).click();
  // No event tells when the browser has read it.
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export async function savePicture(file: File, preview: Blob, result: Coloured): Promise<void> {
  const picture = await createImageBitmap(preview);
  const scale = Math.max(1, leastLongSide / Math.max(picture.width, picture.height));
  const canvas = new OffscreenCanvas(Math.round(scale * picture.width), Math.round(scale * picture.height));
  const fontSize = Math.max(12, Math.round(fontSizeOfMeanSide * Math.sqrt(canvas.width * canvas.height)));
  draw(canvas.getContext('2d') as OffscreenCanvasRenderingContext2D, picture, result, fontSize);
  picture.close();
  save(await canvas.convertToBlob({ type: 'image/png' }), savedName(file.name, 'png'));
}

/** The API's answer, byte for byte. */
export function saveResult(file: File, result: Result): void {
  save(new Blob([JSON.stringify(result)], { type: 'application/json' }), savedName(file.name, 'json'));
}

/** A line for each photo that has a result, as `det detect --json` prints them. */
export function saveAllResults(photos: readonly Photo[]): void {
  const lines = photos.flatMap(({ file, outcome }) =>
    outcome?.result ? `${JSON.stringify({ source: file.name, ...outcome.result })}\n` : [],
  );
  save(new Blob(lines, { type: 'application/jsonl' }), 'detections.jsonl');
}
