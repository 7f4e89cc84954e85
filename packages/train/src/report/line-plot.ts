import type { Markish, PlotOptions } from '@observablehq/plot';
import { type Content, html, Markup, shorten } from './markup.ts';

export interface Line {
  name: string;
  /** Points whose y is null or not finite leave a gap. */
  points: readonly (readonly [x: number, y: number | null])[];
  dashed?: boolean;
  /** Which of the eight colours. By default, the line's place in the list. */
  colour?: number;
}

export interface Axis {
  label: string;
  log?: boolean;
  /** By default the points' range, with 0 on a linear y axis. */
  domain?: [least: number, most: number];
  /** A d3-format specifier for the ticks, such as `.0%`. */
  format?: string;
}

export interface LinePlot {
  x: Axis;
  y: Axis;
  lines: readonly Line[];
  /** Upright rules, each with a caption. */
  markers?: readonly { x: number; label: string }[];
}

/** Each is legible on white and on black. */
export const lineColours = [
  '#3b82f6',
  '#e8790c',
  '#16a36a',
  '#d6409f',
  '#8b6cf0',
  '#0ea5b7',
  '#b59410',
  '#e5484d',
];
const colourOf = ({ colour }: Line, at: number): string => lineColours[(colour ?? at) % lineColours.length];
/** A line of more points needs no dots to show where they are. */
const mostDots = 24;

/** Plot and its document take time to load, which only a drawing should pay. */
async function draw({ x, y, lines, markers = [] }: LinePlot, frame: PlotOptions, legend: boolean) {
  const [Plot, { DOMImplementation }] = await Promise.all([import('./plot.ts'), import('@xmldom/xmldom')]);
  const scale = ({ label, log, domain, format }: Axis) =>
    ({
      label,
      domain,
      type: log ? 'log' : 'linear',
      tickFormat: format,
      ticks: 5,
      tickSize: 0,
      tickPadding: 7,
    }) as const;
  const marks = lines.flatMap((line, at): Markish[] => {
    const colour = colourOf(line, at);
    const points = line.points.map(([across, up]) => [across, Number.isFinite(up) ? up : Number.NaN]);
    const strokeDasharray = line.dashed ? '5 4' : undefined;
    return [
      Plot.line(points, { stroke: colour, strokeWidth: 2, strokeDasharray }),
      points.length <= mostDots ? Plot.dot(points, { fill: colour, r: 3 }) : null,
      legend
        ? Plot.text([shorten(line.name)], {
            frameAnchor: 'bottom-left',
            dx: 10,
            dy: 16 * (at - lines.length),
            fill: colour,
          })
        : null,
    ];
  });
  const rules = markers.flatMap((marker, at) => [
    Plot.ruleX([marker.x], { strokeOpacity: 0.55, strokeDasharray: '2 3' }),
    Plot.text([marker], { x: 'x', text: 'label', frameAnchor: 'top', dy: -15 * (at + 1) }),
  ]);
  const svg = Plot.plot({
    ...frame,
    document: new DOMImplementation().createHTMLDocument(),
    marginTop: 15 + 15 * Math.max(1, markers.length),
    marginRight: 22,
    marginBottom: 40,
    marginLeft: 58,
    x: { ...scale(x), labelAnchor: 'center', labelArrow: 'none' },
    y: { ...scale(y), grid: true, nice: !y.log, zero: !y.log, labelArrow: 'none' },
    marks: [...rules, ...marks],
  });
  svg.setAttribute('font-size', '12');
  svg.setAttribute('role', 'img');
  return svg;
}

/**
 * Draws lines as an SVG file's text, on white and with their names.
 *
 * @example
 * await linePlot({ x: { label: 'rate', log: true }, y: { label: 'loss' }, lines: [{ name: 'loss', points }] });
 */
export async function linePlot(plot: LinePlot): Promise<string> {
  const svg = await draw(plot, { width: 720, height: 420 }, true);
  // Only browsers paint a CSS background.
  const paper = svg.ownerDocument.createElementNS(svg.namespaceURI, 'rect');
  for (const side of ['width', 'height']) paper.setAttribute(side, '100%');
  paper.setAttribute('fill', '#fff');
  svg.insertBefore(paper, svg.firstChild);
  svg.setAttribute('color', '#1b2230');
  return String(svg);
}

/** A plot for the page, in the page's colours and with a legend that wraps. There is none without a point to draw. */
export async function plotFigure(title: string, meaning: Content, plot: LinePlot): Promise<Content> {
  if (!plot.lines.some(({ points }) => points.some(([, y]) => Number.isFinite(y)))) return undefined;
  const svg = await draw(plot, { width: 360, height: 260, ariaLabel: title }, false);
  const keys = plot.lines.map((line, at) => {
    const style = `color:${colourOf(line, at)}${line.dashed ? ';border-top-style:dashed' : ''}`;
    return html`<li><i style="${style}"></i><bdi>${shorten(line.name, 32)}</bdi></li>`;
  });
  return html`<figure><h3>${title}</h3>${new Markup(String(svg))}<ul class="legend">${keys}</ul>
    <figcaption>${meaning}</figcaption></figure>`;
}
