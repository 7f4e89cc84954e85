import type { Box, ImageSize, Segmentation } from '@det/core';

/** What is drawn of a detection. `score` is from 0 to 1, and `classId` picks the colour. */
export interface DrawnDetection {
  label: string;
  classId: number;
  /** A true label has none. */
  score?: number;
  box: Box;
  mask?: Segmentation;
}

/** Bright enough that dark text is readable on each. */
const palette = [
  ...['#ff6b6b', '#38bdf8', '#a3e635', '#fbbf24', '#c084fc', '#2dd4bf', '#fb923c', '#f472b6'],
  ...['#818cf8', '#4ade80', '#fde047', '#67e8f9', '#fda4af', '#d6b98c', '#e879f9', '#cbd5e1'],
];
/** A class's colour, as #rrggbb. */
export const classColour = (classId: number): string => palette.at(classId % palette.length) as string;
const ink = '#0b1020';

// SVG cannot measure text, so captions use a fixed-pitch font. These are in ems.
const fontFamily = 'DejaVu Sans Mono, Menlo, Consolas, Liberation Mono, monospace';
const narrowAdvance = 0.61;
const wideAdvance = 1.2;
const captionPadding = 0.3;
const captionHeight = 1.35;
const baseline = 1.02;
const wideCharacter = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{Emoji_Presentation}]/u;

export const bestFirst = (detections: readonly DrawnDetection[]): DrawnDetection[] =>
  detections.toSorted((a, b) => (b.score ?? 1) - (a.score ?? 1));

const clamp = (value: number, high: number) => Math.max(0, Math.min(value, high));
const overlaps = (a: Box, b: Box) => a.x1 < b.x2 && b.x1 < a.x2 && a.y1 < b.y2 && b.y1 < a.y2;
const escapeXml = (text: string) => text.replace(/[<>&]/g, (character) => `&#${character.charCodeAt(0)};`);
const advance = (character: string) => (wideCharacter.test(character) ? wideAdvance : narrowAdvance);
const textEms = (text: string) => [...text].reduce((sum, character) => sum + advance(character), 0);

function rectangle({ x1, y1, x2, y2 }: Box, attributes: string): string {
  return `<rect x="${x1}" y="${y1}" width="${x2 - x1}" height="${y2 - y1}" ${attributes}/>`;
}

/** "label 0.93", with the label shortened to fit `ems`. Characters that XML forbids become U+FFFD. */
function captionText({ label, score }: DrawnDetection, ems: number): string {
  const name = label.replace(/[\p{Cc}\p{Cs}\p{Bidi_Control}\ufffe\uffff]/gu, '\ufffd');
  const suffix = score === undefined ? '' : ` ${score.toFixed(2)}`;
  if (textEms(name + suffix) <= ems) return name + suffix;
  let room = ems - textEms(`…${suffix}`);
  let kept = '';
  for (const character of name) {
    room -= advance(character);
    if (room < 0) break;
    kept += character;
  }
  return `${kept}…${suffix}`;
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

/** Where a stroke's centre line goes for the stroke to lie on whole pixels, and inside the image. */
function outlinePath(box: Box, line: number, { width, height }: ImageSize): Box {
  const snap = (edge: number, side: number) => clamp(Math.round(edge - line / 2), side - line) + line / 2;
  return {
    x1: snap(box.x1, width),
    y1: snap(box.y1, height),
    x2: snap(box.x2, width),
    y2: snap(box.y2, height),
  };
}

/** A transparent SVG of the image's size. Captions lie over all boxes, and higher scores over lower ones. */
export function overlaySvg(image: ImageSize, detections: readonly DrawnDetection[]): string {
  const scale = Math.sqrt(image.width * image.height);
  const line = Math.max(1, Math.round(scale / 260));
  const fontSize = Math.max(10, Math.round(scale / 46));
  const outlines: string[] = [];
  const captions: string[] = [];
  const taken: Box[] = [];
  for (const detection of bestFirst(detections)) {
    const colour = classColour(detection.classId);
    const path = outlinePath(detection.box, line, image);
    const trace = `d="M${path.x1} ${path.y1}H${path.x2}V${path.y2}H${path.x1}Z" fill="none"`;
    outlines.push(
      `<path ${trace} stroke="${ink}" stroke-opacity="0.3" stroke-width="${line + 2}"/>` +
        `<path ${trace} stroke="${colour}" stroke-width="${line}"/>`,
    );

    const text = captionText(detection, image.width / fontSize - 2 * captionPadding);
    const size = {
      width: Math.ceil((textEms(text) + 2 * captionPadding) * fontSize),
      height: Math.round(captionHeight * fontSize),
    };
    if (size.width > image.width || size.height > image.height) continue;
    const place = placeCaption({ ...path, x1: path.x1 - line / 2 }, size, image, taken);
    taken.push(place);
    const origin = `x="${place.x1 + captionPadding * fontSize}" y="${place.y1 + Math.round(baseline * fontSize)}"`;
    captions.push(`${rectangle(place, `fill="${colour}"`)}<text ${origin}>${escapeXml(text)}</text>`);
  }
  return (
    `<svg xmlns="http://www.w3.org/2000/svg" width="${image.width}" height="${image.height}" xml:space="preserve" ` +
    `font-family="${fontFamily}" font-size="${fontSize}" font-weight="bold" fill="${ink}">` +
    `${outlines.reverse().join('')}${captions.reverse().join('')}</svg>`
  );
}
