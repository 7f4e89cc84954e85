import type { Box, ImageSize } from '@det/core';
import { type CaptionPlace, leastPointScore, placeCaptions, wideCharacters } from '@det/models/internal';
import { distance, pairPoints } from './keypoint-errors.ts';
import { html, type Markup, shorten } from './markup.ts';
import { isError, type Verdict } from './verdicts.ts';

/** One size at which a photo is drawn. All are in the picture's pixels. */
export interface View extends ImageSize {
  /** From the photo's pixels. */
  scale: number;
  fontSize: number;
  mostCaptions: number;
}

/** More would hide the picture. */
const mostBoxes = 200;
const mostPoints = 600;
/** Of a monospace font, in font sizes. */
const cellWidth = 0.6;
const padding = 3;

/** What the model said, and for a class error what the label says. */
function describeVerdict({ classId, score, trueClassId }: Verdict, names: readonly string[]): string {
  const name = shorten(names[classId], 20);
  if (score === undefined) return name;
  const truth = trueClassId === undefined ? '' : `, labelled ${shorten(names[trueClassId], 20)}`;
  return `${name} ${score.toFixed(2)}${truth}`;
}

/** SVG cannot measure text, so the text is stretched to this width, whatever font the reader has. */
function captionSize(text: string, fontSize: number): ImageSize {
  const cells = [...text.replace(/\p{M}/gu, '').replace(wideCharacters, '..')].length;
  return { width: Math.ceil(cells * cellWidth * fontSize) + 2 * padding, height: fontSize + padding };
}

function toView({ x1, y1, x2, y2 }: Box, { scale, width, height }: View): Box {
  const within = (position: number, length: number): number =>
    Math.round(Math.max(1, Math.min(position * scale, length - 1)));
  return { x1: within(x1, width), y1: within(y1, height), x2: within(x2, width), y2: within(y2, height) };
}

function caption(kind: string, text: string, { place, leader }: CaptionPlace, fontSize: number): Markup {
  const { x1, y1, x2, y2 } = place;
  const ends = leader?.map(({ x, y }) => `${Math.round(x)},${Math.round(y)}`);
  return html`<g class="caption ${kind}">${ends && html`<polyline points="${ends.join(' ')}"/>`}<rect x="${x1}" y="${y1}"
    width="${x2 - x1}" height="${y2 - y1}"/><text x="${x1 + padding}" y="${y1 + fontSize - 1}"
    textLength="${x2 - x1 - 2 * padding}" lengthAdjust="spacingAndGlyphs">${text}</text></g>`;
}

/** A dot for each point that is labelled or that the model is sure of, with a line to a ring at its label. */
function points(verdict: Verdict, { scale }: View): Markup[] {
  const labels = new Map(pairPoints(verdict));
  const at = ({ x, y }: { x: number; y: number }) => [x, y].map((position) => (position * scale).toFixed(1));
  const shown =
    verdict.keypoints?.filter((point) => labels.has(point) || point.score >= leastPointScore) ?? [];
  return shown.map((point) => {
    const label = labels.get(point);
    const [[x, y], [trueX, trueY]] = [at(point), at(label ?? point)];
    const miss =
      label &&
      html`<line x1="${x}" y1="${y}" x2="${trueX}" y2="${trueY}"/><circle class="ring" cx="${trueX}" cy="${trueY}" r="4"/>`;
    return html`<g class="point ${verdict.kind}"><title>${shorten(point.name, 40)}${label && `, ${distance(point, label).toFixed(1)} px from its label`}</title>${miss}<circle cx="${x}" cy="${y}" r="2.5"/></g>`;
  });
}

/** Class errors choose their captions' places first, since a box alone does not show what is wrong with them. */
const priority = (verdict: Verdict): number => Number(isError(verdict)) + Number(verdict.kind === 'class');

/** Boxes are vectors over the photo, so that they stay sharp, can be dashed and name themselves when pointed at. */
export function overlay(verdicts: readonly Verdict[], names: readonly string[], view: View): Markup {
  const drawn = verdicts
    .toSorted((a, b) => priority(b) - priority(a))
    .slice(0, mostBoxes)
    .map((verdict, at) => {
      const text = describeVerdict(verdict, names);
      const isCaptioned = isError(verdict) && at < view.mostCaptions;
      return {
        kind: verdict.kind,
        text,
        points: points(verdict, view),
        box: toView(verdict.box, view),
        caption: isCaptioned ? captionSize(text, view.fontSize) : undefined,
      };
    });
  const outlines = drawn.map(
    ({ kind, text, box: { x1, y1, x2, y2 } }) =>
      html`<path class="${kind}" d="M${x1} ${y1}H${x2}V${y2}H${x1}Z"><title>${kind}: ${text}</title></path>`,
  );
  const captions = placeCaptions(drawn, view).map(
    (place, at) => place && caption(drawn[at].kind, drawn[at].text, place, view.fontSize),
  );
  return html`<g class="outlines">${outlines.reverse()}${drawn.flatMap((one) => one.points).slice(0, mostPoints)}</g>${captions}`;
}
