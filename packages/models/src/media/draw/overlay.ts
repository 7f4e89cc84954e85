import type { Box, ImageSize } from '@det/core';
import type { DrawnFields } from '../../fields/field.ts';
import type { Count } from '../tracking/counter.ts';
import { type CaptionPlace, placeCaptions } from './captions.ts';
import { clamp } from './raster.ts';
import { type Colour, colourOf, type DrawStyle, shows } from './style.ts';
import { lineHeight, textEms } from './text.ts';

/** What is drawn of a detection. `score` is from 0 to 1. `trackId`, or else `classId`, picks the colour. */
export interface DrawnDetection extends DrawnFields {
  label: string;
  classId: number;
  /** A true label has none. */
  score?: number;
  box: Box;
  trackId?: number;
}

/** In ems. */
const captionPadding = 0.3;

/** `x` is the column at which a piece of the text starts. */
export interface Caption extends CaptionPlace {
  pieces: { text: string; x: number }[];
}

/** One detection's part of an overlay. Its boxes lie on whole pixels. */
export interface Mark {
  detection: DrawnDetection;
  colour: Colour;
  /** The outer edge of the line around the object. */
  outline: Box;
  /** Left out where there is no room. */
  caption?: Caption;
}

/** Sizes are in pixels. `marks` are best first. */
export interface Overlay {
  line: number;
  fontSize: number;
  marks: Mark[];
  borders: { count: Count; caption?: Caption }[];
}

/** What a frame of a video has besides its detections. */
export interface Scene {
  counts?: readonly Count[];
  /** By `trackId`, the `slot` that each caption had in the frame before. */
  slots?: ReadonlyMap<number | undefined, number>;
}

interface Wording {
  prefix?: string;
  label: string;
  suffix?: string;
}

/**
 * "#7 label 0.93", with the label shortened to fit `ems`. Characters that XML forbids become U+FFFD. The label is
 * one piece, as some scripts join their letters. Each digit is another, so that few pieces are ever new.
 */
function captionPieces({ prefix = '', label, suffix = '' }: Wording, ems: number): string[] {
  const name = label.replace(/[\p{Cc}\p{Cs}\p{Bidi_Control}\ufffe\uffff]/gu, '\ufffd');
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

/** A caption's size, and what gives its pieces their columns once it has a place. */
function typeset(wording: Wording, fontSize: number, image: ImageSize) {
  const texts = captionPieces(wording, image.width / fontSize - 2 * captionPadding);
  const size = {
    width: Math.ceil((textEms(texts.join('')) + 2 * captionPadding) * fontSize),
    height: lineHeight(fontSize),
  };
  function at(placed: CaptionPlace | undefined): Caption | undefined {
    if (!placed) return undefined;
    let ems = captionPadding;
    const pieces = texts.map((text) => {
      const x = placed.place.x1 + Math.round(ems * fontSize);
      ems += textEms(text);
      return { text, x };
    });
    return { ...placed, pieces: pieces.filter(({ text }) => text.trim()) };
  }
  return { size, at };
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

/** A total stays in one place whatever passes, so that it can be read: at the topmost point of its line or zone. */
function layOutBorders(image: ImageSize, counts: readonly Count[], fontSize: number): Overlay['borders'] {
  const texts = counts.map(({ kind, name, in: entered, out }) => {
    const suffix = kind === 'line' ? ` in ${entered} out ${out}` : ` now ${entered - out} total ${entered}`;
    return typeset({ label: name, suffix }, fontSize, image);
  });
  const tops = counts.map(({ points }, at) => {
    const { x, y } = points.reduce((top, point) => (point.y < top.y ? point : top));
    return { box: { x1: x, y1: y, x2: x, y2: y }, caption: texts[at].size };
  });
  return placeCaptions(tops, image).map((placed, at) => ({
    count: counts[at],
    caption: texts[at].at(placed),
  }));
}

/** Where each detection's outline and caption go. Higher scores choose their captions' places first. */
export function layOutOverlay(
  image: ImageSize,
  detections: readonly DrawnDetection[],
  style: DrawStyle = {},
  { counts = [], slots }: Scene = {},
): Overlay {
  const scale = Math.sqrt(image.width * image.height);
  const line = style.lineWidth ?? Math.max(1, Math.round(scale / 260));
  const fontSize = style.fontSize ?? Math.max(10, Math.round(scale / 46));
  const borders = layOutBorders(image, counts, fontSize);
  const marks: Mark[] = detections
    .toSorted((a, b) => (b.score ?? 1) - (a.score ?? 1))
    .map((detection, index) => ({
      detection,
      colour: colourOf(detection, index, style),
      outline: outlineOf(detection.box, line, image),
    }));
  if (marks.length === 0 || !shows(style, 'captions')) return { line, fontSize, marks, borders };

  const texts = marks.map(({ detection: { trackId, label, score } }) => {
    const prefix = trackId === undefined ? '' : `#${trackId} `;
    const suffix = score === undefined || style.scores === false ? '' : ` ${score.toFixed(2)}`;
    return typeset({ prefix, label, suffix }, fontSize, image);
  });
  const objects = marks.map(({ outline, detection }, at) => ({
    box: outline,
    caption: texts[at].size,
    slot: slots?.get(detection.trackId),
  }));
  const totals = borders.flatMap(({ caption }) => (caption ? { box: caption.place } : []));
  const places = placeCaptions([...objects, ...totals], image);
  // An object that fills a small picture leaves no clear place, and is better named than not.
  if (!places.some(Boolean)) {
    const { x1, y1 } = marks[0].outline;
    [places[0]] = placeCaptions([{ box: { x1, y1, x2: x1, y2: y1 }, caption: texts[0].size }], image);
  }
  for (const [at, mark] of marks.entries()) mark.caption = texts[at].at(places[at]);
  return { line, fontSize, marks, borders };
}
