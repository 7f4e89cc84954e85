import type { Box, ImageSize } from '@det/core';
import type { Result } from './api.ts';
import { placeCaptions } from './captions.js';
import { leastPointScore } from './point-score.js';
import { decodeRle, forEachColumnRun } from './rle.js';

type Context = CanvasRenderingContext2D | OffscreenCanvasRenderingContext2D;
type Detection = Result['detections'][number];

/** A result, or a part of it, with a colour for each `classId` and the keypoints to join. */
export type Coloured = Result & { colours: ReadonlyMap<number, string>; skeleton?: [number, number][] };

/** Ten hues, of which neighbours differ in lightness too. Each is bright enough for dark text. */
const palette = Array.from({ length: 10 }, (_, at) => `hsl(${(108 * at) % 360} 90% ${at % 2 ? 80 : 70}%)`);

/** A class keeps its own colour, unless a class with a better score has that in this picture and another is free. */
export function withColours(result: Result): Coloured {
  const colours = new Map<number, string>();
  const free = new Set(palette);
  for (const { classId } of result.detections) {
    if (colours.has(classId)) continue;
    const own = palette[classId % palette.length];
    const [spare = own] = free;
    const colour = free.has(own) ? own : spare;
    colours.set(classId, colour);
    free.delete(colour);
  }
  return { ...result, colours };
}

const ink = '#0b1020';
/** A dark edge shows a line against any background. */
const shadow = `${ink}50`;
const maskOpacity = 0.45;
/** In ems. */
const captionShape = { height: 1.3, padding: 0.3, widest: 16 };

/** Masks go on a layer of their own, so that two which overlap hide no more than one. */
function drawMasks(context: Context, { width, height, detections, colours }: Coloured): void {
  if (!detections.some(({ mask }) => mask)) return;
  const layer = new OffscreenCanvas(context.canvas.width, context.canvas.height);
  const layerContext = layer.getContext('2d') as Context;
  const across = layer.width / width;
  const down = layer.height / height;
  for (const { mask, classId } of detections.toReversed()) {
    if (!mask) continue;
    layerContext.fillStyle = colours.get(classId) as string;
    forEachColumnRun(decodeRle(mask), height, (x, top, bottom) => {
      // Columns that share a pixel would each cover a part of it, and leave stripes.
      const [left, right] = [Math.round(across * x), Math.round(across * (x + 1))];
      if (right > left) layerContext.fillRect(left, down * top, right - left, down * (bottom - top));
    });
  }
  context.globalAlpha = maskOpacity;
  context.drawImage(layer, 0, 0);
  context.globalAlpha = 1;
}

/** "label 0.93", with the label shortened to fit `room` pixels. */
function captionText(context: Context, { label, score }: Detection, room: number): string {
  // A name must not turn its score around.
  const characters = [...label.slice(0, 100).replace(/[\p{Cc}\p{Bidi_Control}]/gu, '\ufffd')];
  const withScore = (name: string): string => `${name}\u200e ${score.toFixed(2)}`;
  let text = withScore(characters.join(''));
  while (context.measureText(text).width > room && characters.pop()) {
    text = withScore(`${characters.join('')}…`);
  }
  return text;
}

function strokeWithShadow(context: Context, path: Path2D, colour: string, lineWidth: number): void {
  context.lineWidth = lineWidth + 2;
  context.strokeStyle = shadow;
  context.stroke(path);
  context.lineWidth = lineWidth;
  context.strokeStyle = colour;
  context.stroke(path);
}

/** On whole pixels of the canvas. */
function scaleBox({ x1, y1, x2, y2 }: Box, from: ImageSize, to: ImageSize): Box {
  const across = (x: number): number => Math.round((x * to.width) / from.width);
  const down = (y: number): number => Math.round((y * to.height) / from.height);
  return { x1: across(x1), y1: down(y1), x2: across(x2), y2: down(y2) };
}

const lineWidthOf = (fontSize: number): number => Math.max(1, Math.round(fontSize / 6.5));

/** Each point has a colour of its own, so that left and right can be told apart. */
function drawKeypoints(context: Context, result: Coloured, lineWidth: number): void {
  const across = context.canvas.width / result.width;
  const down = context.canvas.height / result.height;
  for (const { keypoints = [], classId } of result.detections.toReversed()) {
    const points = keypoints.map(({ x, y, score }) =>
      score >= leastPointScore ? { x: across * x, y: down * y } : undefined,
    );
    const bones = new Path2D();
    for (const [from, to] of (result.skeleton ?? []).map((pair) => pair.map((at) => points[at]))) {
      if (!(from && to)) continue;
      bones.moveTo(from.x, from.y);
      bones.lineTo(to.x, to.y);
    }
    strokeWithShadow(context, bones, result.colours.get(classId) as string, lineWidth);
    for (const [at, point] of points.entries()) {
      if (!point) continue;
      const dot = new Path2D();
      dot.arc(point.x, point.y, lineWidth + 2, 0, 2 * Math.PI);
      context.fillStyle = palette[at % palette.length];
      context.fill(dot);
      strokeWithShadow(context, dot, ink, 1);
    }
  }
}

function drawMarks(context: Context, result: Coloured, fontSize: number): void {
  const { canvas } = context;
  const lineWidth = lineWidthOf(fontSize);
  const padding = captionShape.padding * fontSize;
  const room = Math.min(captionShape.widest * fontSize, canvas.width) - 2 * padding - 1;
  context.font = `600 ${fontSize}px system-ui, sans-serif`;
  context.textBaseline = 'alphabetic';
  const marks = result.detections.map((detection) => {
    const text = captionText(context, detection, room);
    const caption = {
      width: Math.ceil(context.measureText(text).width + 2 * padding),
      height: Math.round(captionShape.height * fontSize),
    };
    return {
      text,
      caption,
      box: scaleBox(detection.box, result, canvas),
      colour: result.colours.get(detection.classId) as string,
    };
  });
  for (const { box, colour } of marks.toReversed()) {
    const outline = new Path2D();
    // The line lies inside the box, so it stays whole at the picture's edge.
    const inset = lineWidth / 2;
    outline.rect(box.x1 + inset, box.y1 + inset, box.x2 - box.x1 - lineWidth, box.y2 - box.y1 - lineWidth);
    strokeWithShadow(context, outline, colour, lineWidth);
  }
  const captions = placeCaptions(marks, canvas).flatMap((placed, at) =>
    placed ? { ...marks[at], ...placed } : [],
  );
  for (const { leader, colour } of captions) {
    if (!leader) continue;
    const line = new Path2D();
    for (const { x, y } of leader) line.lineTo(x, y);
    strokeWithShadow(context, line, colour, 0.75 * lineWidth);
  }
  for (const { place, caption, text, colour } of captions) {
    context.fillStyle = colour;
    context.fillRect(place.x1, place.y1, caption.width, caption.height);
    context.fillStyle = ink;
    context.fillText(text, place.x1 + padding, place.y1 + Math.round(fontSize));
  }
}

/** Fills a canvas with a picture and its result. `fontSize` is in the canvas's pixels, and sets the lines' width too. */
export function draw(
  context: Context,
  picture: ImageBitmap,
  result: Coloured | undefined,
  fontSize: number,
): void {
  context.imageSmoothingQuality = 'high';
  context.drawImage(picture, 0, 0, context.canvas.width, context.canvas.height);
  if (!result) return;
  drawMasks(context, result);
  drawKeypoints(context, result, lineWidthOf(fontSize));
  drawMarks(context, result, fontSize);
}
