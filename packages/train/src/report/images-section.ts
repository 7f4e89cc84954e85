import { basename } from 'node:path';
import { type ImageSize, loadImage } from '@det/core';
import { groupBy } from '@det/core/internal';
import pMap from 'p-map';
import sharp from 'sharp';
import { imageOf, type Sample } from '../data/dataset.ts';
import type { Analysis, JudgedImage } from './analyse.ts';
import { type Content, html, Markup, section, shorten, whole } from './markup.ts';
import { overlay, type View } from './overlay.ts';
import { ERROR_KINDS, isError, type Verdict } from './verdicts.ts';

/** A picture in the grid, and the same opened large. `side` is its longer one. */
const sizes = {
  small: { side: 480, fontSize: 15, mostCaptions: 12 },
  large: { side: 1024, fontSize: 14, mostCaptions: Infinity },
};
/** The lines of the list under a large picture. */
const mostListed = 30;
const picturesAtOnce = 4;

const legend: Record<Verdict['kind'], string> = {
  right: 'right',
  class: 'class',
  place: 'place',
  duplicate: 'duplicate',
  background: 'background',
  missed: 'missed',
  mistaken: 'the label under a class or place error',
  ignored: 'ignored',
};

/** Only `embed` writes this element, since a name's `<` is escaped. */
const photoElements = /<image\s[^>]*>/g;
export const holdsPhotos = ({ text }: Markup): boolean => text.search(photoElements) >= 0;
export const withoutPhotos = ({ text }: Markup): Markup => new Markup(text.replace(photoElements, ''));

function viewOf({ width, height }: ImageSize, { side, ...captions }: typeof sizes.small): View {
  const scale = side / Math.max(width, height);
  return { width: Math.ceil(width * scale), height: Math.ceil(height * scale), scale, ...captions };
}

async function embed(sample: Sample, { width, height }: ImageSize, id: string): Promise<Markup> {
  const { pixels } = await loadImage(await imageOf(sample), { needed: () => ({ width, height }) });
  const bytes = await sharp(pixels.data, { raw: { width: pixels.width, height: pixels.height, channels: 3 } })
    .resize({ width, height, fit: 'inside', withoutEnlargement: true })
    .jpeg({ quality: 70 })
    .toBuffer();
  return html`<image id="${id}" width="${width}" height="${height}" preserveAspectRatio="none"
    href="data:image/jpeg;base64,${bytes.toString('base64')}"/>`;
}

const key = (kind: string, words: Content): Markup => html`<li><i class="${kind}"></i>${words}</li>`;

/** The errors by kind and class, so that those whose captions found no room are named too. */
function errorList(verdicts: readonly Verdict[], names: readonly string[]): Markup {
  const alike = groupBy(verdicts.filter(isError), (one) => `${one.kind} ${one.classId} ${one.trueClassId}`);
  const groups = [...alike.values()].sort(
    (a, b) => Number(b[0].kind === 'class') - Number(a[0].kind === 'class') || b.length - a.length,
  );
  const name = (classId: number): Markup => html`<bdi>${shorten(names[classId], 40)}</bdi>`;
  const lines = groups.slice(0, mostListed).map((group) => {
    const [{ kind, classId, trueClassId }] = group;
    const truth = trueClassId !== undefined && html`, labelled ${name(trueClassId)}`;
    return key(kind, html`${whole(group.length)} ${kind}: ${name(classId)}${truth}`);
  });
  const rest = groups.slice(mostListed).flat().length;
  return html`<ul class="legend boxes">${lines}${rest > 0 && html`<li>and ${whole(rest)} more</li>`}</ul>`;
}

/** A picture that opens large in a popover, which takes no script. Both sizes show one embedded photo. */
async function picture(
  { sample, errors, verdicts }: JudgedImage,
  id: string,
  names: readonly string[],
  hasPhoto: boolean,
): Promise<Markup> {
  const small = viewOf(sample, sizes.small);
  const large = viewOf(sample, sizes.large);
  // Scoring a file of detections reads no image, and one that cannot be read should not cost the report.
  const photo = hasPhoto && (await embed(sample, large, `photo-${id}`).catch(String));
  const counts = ERROR_KINDS.filter((kind) => errors[kind] > 0).map(
    (kind) => `${whole(errors[kind])} ${kind}`,
  );
  const name = shorten(basename(sample.file));
  const draw = (view: View, under: Content): Markup =>
    html`<svg class="picture" viewBox="0 0 ${view.width} ${view.height}" font-size="${view.fontSize}" role="img"
      aria-label="${name}">${under}${overlay(verdicts, names, view)}</svg>`;
  const shrunk = html`<g transform="scale(${small.scale / large.scale})">${typeof photo !== 'string' && photo}</g>`;
  return html`<figure><button popovertarget="large-${id}" title="Open large">${draw(small, shrunk)}</button>
    <figcaption><b><bdi>${name}</bdi></b><br>${counts.join(', ')}${
      typeof photo === 'string' && html`<br>${shorten(photo, 300)}`
    }</figcaption>
    <div id="large-${id}" popover style="--aspect:${(large.width / large.height).toFixed(4)};--width:${large.width}px">
    <header><b><bdi>${name}</bdi></b><button popovertarget="large-${id}" popovertargetaction="hide">Close</button></header>
    <div class="pan" tabindex="0">${draw(large, html`<use href="#photo-${id}"/>`)}</div>${errorList(verdicts, names)}</div></figure>`;
}

/** A grid of pictures. `prefix` keeps their ids apart from those of another. */
export async function pictures(
  images: readonly JudgedImage[],
  prefix: string,
  classes: Analysis['classes'],
  hasPhotos: boolean,
): Promise<Markup> {
  const names = classes.map(({ name }) => name);
  const figures = await pMap(images, (image, at) => picture(image, prefix + at, names, hasPhotos), {
    concurrency: picturesAtOnce,
  });
  return html`<div class="grid">${figures}</div>`;
}

/** Without `hasPhotos`, the boxes are drawn on grey and no image is read. */
export async function imagesSection({ worst, classes }: Analysis, hasPhotos: boolean): Promise<Markup> {
  if (worst.length === 0) return section('Worst images', 'No image has an error.');
  const kinds = new Set<string>(worst.flatMap(({ verdicts }) => verdicts.map(({ kind }) => kind)));
  const keys = Object.entries(legend).map(([kind, name]) => kinds.has(kind) && key(kind, name));
  return section(
    'Worst images',
    'The images with the most errors. Choose one to see it large. Solid boxes are detections, and dashed ones are ' +
      'labels. Check the labels first: where a “wrong” box looks right, the label is what needs mending.',
    html`<ul class="legend boxes">${keys}</ul>${await pictures(worst, '', classes, hasPhotos)}`,
  );
}
