import { basename } from 'node:path';
import { type ImageSize, loadImage } from '@det/core';
import pMap from 'p-map';
import sharp from 'sharp';
import { imageOf, type Sample } from '../data/dataset.ts';
import type { Analysis, JudgedImage } from './analyse.ts';
import { html, type Markup, section, shorten, whole } from './markup.ts';
import { ERROR_KINDS, type Verdict } from './verdicts.ts';

/** The longer side of a picture, and the height of its captions, in the picture's pixels. */
const side = 480;
const fontSize = 16;
/** More would hide the picture. */
const most = { boxes: 200, captions: 12 };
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

const isError = ({ kind }: Verdict): boolean => ERROR_KINDS.some((error) => error === kind);

async function thumbnail(sample: Sample, size: ImageSize): Promise<Markup> {
  const { data, width, height } = (await loadImage(await imageOf(sample), { needed: () => size })).pixels;
  const bytes = await sharp(data, { raw: { width, height, channels: 3 } })
    .resize({ ...size, fit: 'inside', withoutEnlargement: true })
    .jpeg({ quality: 70 })
    .toBuffer();
  return html`<image width="${size.width}" height="${size.height}" preserveAspectRatio="none"
    href="data:image/jpeg;base64,${bytes.toString('base64')}"/>`;
}

/** Boxes are vectors over the photo, so that they stay sharp, can be dashed and name themselves when pointed at. */
function overlay(
  verdicts: readonly Verdict[],
  names: readonly string[],
  scale: number,
  size: ImageSize,
): Markup {
  const errorsFirst = verdicts.toSorted((a, b) => Number(isError(b)) - Number(isError(a)));
  const drawn = errorsFirst.slice(0, most.boxes).map((verdict, at) => {
    const { kind, box, classId, score, trueClassId } = verdict;
    const [x1, x2] = [box.x1, box.x2].map((x) =>
      Math.round(Math.max(1, Math.min(x * scale, size.width - 1))),
    );
    const [y1, y2] = [box.y1, box.y2].map((y) =>
      Math.round(Math.max(1, Math.min(y * scale, size.height - 1))),
    );
    const text = `${shorten(names[classId], 20)}${score === undefined ? '' : ` ${score.toFixed(2)}`}`;
    const truth = trueClassId === undefined ? '' : `, labelled ${shorten(names[trueClassId], 20)}`;
    // SVG cannot measure text, so a caption grows towards the middle.
    const anchor = x1 + x2 > size.width ? html`x="${x2 - 3}" text-anchor="end"` : html`x="${x1 + 3}"`;
    return {
      outline: html`<path class="${kind}" d="M${x1} ${y1}H${x2}V${y2}H${x1}Z"><title>${kind}: ${text}${truth}</title></path>`,
      caption:
        isError(verdict) &&
        at < most.captions &&
        html`<text class="${kind}" ${anchor} y="${y1 > fontSize + 4 ? y1 - 4 : y1 + fontSize}">${text}</text>`,
    };
  });
  drawn.reverse();
  return html`<g>${drawn.map(({ outline }) => outline)}</g>${drawn.map(({ caption }) => caption)}`;
}

async function picture({ sample, errors, verdicts }: JudgedImage, names: readonly string[]): Promise<Markup> {
  const scale = side / Math.max(sample.width, sample.height);
  const [width, height] = [sample.width, sample.height].map((length) => Math.ceil(length * scale));
  // Scoring a file of detections reads no image, and one that cannot be read should not cost the report.
  const photo = await thumbnail(sample, { width, height }).catch((error: unknown) => String(error));
  const counts = ERROR_KINDS.filter((kind) => errors[kind] > 0).map(
    (kind) => `${whole(errors[kind])} ${kind}`,
  );
  const name = shorten(basename(sample.file));
  return html`<figure><svg class="picture" viewBox="0 0 ${width} ${height}" font-size="${fontSize}" role="img"
    aria-label="${name}">${typeof photo !== 'string' && photo}${overlay(verdicts, names, scale, { width, height })}</svg>
    <figcaption><b><bdi>${name}</bdi></b><br>${counts.join(', ')}${
      typeof photo === 'string' && html`<br>${shorten(photo, 300)}`
    }</figcaption></figure>`;
}

export async function imagesSection({ worst, classes }: Analysis): Promise<Markup> {
  if (worst.length === 0) return section('Worst images', 'No image has an error.');
  const names = classes.map(({ name }) => name);
  const pictures = await pMap(worst, (image) => picture(image, names), { concurrency: picturesAtOnce });
  const kinds = new Set<string>(worst.flatMap(({ verdicts }) => verdicts.map(({ kind }) => kind)));
  const keys = Object.entries(legend).map(
    ([kind, name]) => kinds.has(kind) && html`<li><i class="${kind}"></i>${name}</li>`,
  );
  return section(
    'Worst images',
    'The images with the most errors. Solid boxes are detections, and dashed ones are labels. ' +
      'Check the labels first: where a “wrong” box looks right, the label is what needs mending.',
    html`<ul class="legend boxes">${keys}</ul><div class="grid">${pictures}</div>`,
  );
}
