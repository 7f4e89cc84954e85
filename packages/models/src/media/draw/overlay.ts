import type { Box, ImageSize } from '@det/core';
import type { DrawnFields } from '../../fields/field.ts';
import { lineHeight, textEms } from './text.ts';

/** What is drawn of a detection. `score` is from 0 to 1, and `classId` picks the colour. */
export interface DrawnDetection extends DrawnFields {
  label: string;
  classId: number;
  /** A true label has none. */
  score?: number;
  box: Box;
  trackId?: number;
}

/** Bright enough that dark text is readable on each. */
const palette = [
  ...['#ff6b6b', '#38bdf8', '#a3e635', '#fbbf24', '#c084fc', '#2dd4bf', '#fb923c', '#f472b6'],
  ...['#818cf8', '#4ade80', '#fde047', '#67e8f9', '#fda4af', '#d6b98c', '#e879f9', '#cbd5e1'],
];
/** Red, green and blue, from 0 to 255. */
export type Colour = Uint8Array;
const colours = palette.map((hex) => Buffer.from(hex.slice(1), 'hex'));
export const classColour = (classId: number): Colour => colours.at(classId % colours.length) as Colour;

/** In ems. */
const captionPadding = 0.3;

/** One detection's part of an overlay. Its boxes lie on whole pixels. */
export interface Mark {
  colour: Colour;
  /** The outer edge of the line around the object. */
  outline: Box;
  /** Left out where the image is too small. `x` is the column at which a piece of the text starts. */
  caption?: { place: Box; pieces: { text: string; x: number }[] };
}

/** Sizes are in pixels. `marks` are best first. */
export interface Overlay {
  line: number;
  fontSize: number;
  marks: Mark[];
}

export const bestFirst = (detections: readonly DrawnDetection[]): DrawnDetection[] =>
  detections.toSorted((a, b) => (b.score ?? 1) - (a.score ?? 1));

const clamp = (value: number, high: number) => Math.max(0, Math.min(value, high));
const overlaps = (a: Box, b: Box) => a.x1 < b.x2 && b.x1 < a.x2 && a.y1 < b.y2 && b.y1 < a.y2;

/**
 * "#7 label 0.93", with the label shortened to fit `ems`. Characters that XML forbids become U+FFFD. The label is
 * one piece, as some scripts join their letters. Each digit is another, so that few pieces are ever new.
 */
function captionPieces({ label, score, trackId }: DrawnDetection, ems: number): string[] {
  const name = label.replace(/[\p{Cc}\p{Cs}\p{Bidi_Control}\ufffe\uffff]/gu, '\ufffd');
  const prefix = trackId === undefined ? '' : `#${trackId} `;
  const suffix = score === undefined ? '' : ` ${score.toFixed(2)}`;
  if (textEms(prefix + name + suffix) <= ems) return [...prefix, name, ...suffix];
  let room = ems - textEms(`${prefix}…${suffix}`);
  let kept = '';
  for (const character of name) {
    room -= textEms(character);
    if (room < 0) break;
    kept += character;
  }
  return [...prefix, `${kept}…`, ...suffix];
}

/** The first free place along the box's top or bottom edge, moved inside the image. */
function placeCaption(box: Box, { width, height }: ImageSize, image: ImageSize, taken: Box[]): Box {
  const x1 = Math.round(clamp(box.x1, image.width - width));
  const places = [box.y1 - height, box.y1, box.y2, box.y2 - height].map((top) => {
    const y1 = Math.round(clamp(top, image.height - height));
    return { x1, y1, x2: x1 + width, y2: y1 + height };
  });
  return places.find((place) => !taken.some((other) => overlaps(place, other))) ?? places[0];
}

/** The outer edge of a line that is centred on the box's edges, moved onto whole pixels and inside the image. */
function outlineOf({ x1, y1, x2, y2 }: Box, line: number, { width, height }: ImageSize): Box {
  const snap = (edge: number, side: number) => clamp(Math.round(edge - line / 2), side - line);
  return {
    x1: snap(Math.min(x1, x2), width),
    y1: snap(Math.min(y1, y2), height),
    x2: snap(Math.max(x1, x2), width) + line,
    y2: snap(Math.max(y1, y2), height) + line,
  };
}

/** Where each detection's outline and caption go. Higher scores choose their captions' places first. */
export function layOutOverlay(image: ImageSize, detections: readonly DrawnDetection[]): Overlay {
  const scale = Math.sqrt(image.width * image.height);
  const line = Math.max(1, Math.round(scale / 260));
  const fontSize = Math.max(10, Math.round(scale / 46));
  const taken: Box[] = [];
  const marks = bestFirst(detections).map((detection): Mark => {
    const mark = { colour: classColour(detection.classId), outline: outlineOf(detection.box, line, image) };
    const texts = captionPieces(detection, image.width / fontSize - 2 * captionPadding);
    const size = {
      width: Math.ceil((textEms(texts.join('')) + 2 * captionPadding) * fontSize),
      height: lineHeight(fontSize),
    };
    if (size.width > image.width || size.height > image.height) return mark;
    const { outline } = mark;
    const edges = { ...outline, y1: outline.y1 + line / 2, y2: outline.y2 - line / 2 };
    const place = placeCaption(edges, size, image, taken);
    taken.push(place);
    let ems = captionPadding;
    const pieces = texts.map((text) => {
      const x = place.x1 + Math.round(ems * fontSize);
      ems += textEms(text);
      return { text, x };
    });
    return { ...mark, caption: { place, pieces: pieces.filter(({ text }) => text.trim()) } };
  });
  return { line, fontSize, marks };
}
