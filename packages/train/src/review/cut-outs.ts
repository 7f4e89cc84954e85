import { type Box, type ImageSize, iouOf, type LoadedImage, loadImage, maskBox } from '@det/core';
import sharp from 'sharp';
import { imageOf, type Sample } from '../data/dataset.ts';
import { html, type Markup, shorten } from '../report/markup.ts';
import type { Mistake } from './mistakes.ts';

/** The side of a cut-out, in its own pixels. */
const SIDE = 320;
/** What a cut-out shows: this many times its boxes' extent, and at least so many of the photo's pixels. */
const CONTEXT = { factor: 1.5, leastPixels: 96 };
const MOST_NEIGHBOURS = 100;

/** A square about the mistake, or as much of one as the photo has. */
function regionOf({ box, suggestion }: Mistake, { width, height }: ImageSize): Box {
  const { x1, y1, x2, y2 } = maskBox(
    [box, suggestion?.box ?? box].map((each) => [each.x1, each.y1, each.x2, each.y2]),
  );
  const side = Math.max(CONTEXT.factor * Math.max(x2 - x1, y2 - y1), CONTEXT.leastPixels);
  const start = (centre: number, room: number): number =>
    Math.max(0, Math.min(centre - side / 2, room - side));
  const left = start((x1 + x2) / 2, width);
  const top = start((y1 + y2) / 2, height);
  return { x1: left, y1: top, x2: Math.min(left + side, width), y2: Math.min(top + side, height) };
}

const longerSide = ({ x1, y1, x2, y2 }: Box): number => Math.max(x2 - x1, y2 - y1);

/** The region as a JPEG, and the box that its whole pixels cover. */
async function crop(
  { pixels, width, height }: LoadedImage,
  region: Box,
): Promise<{ bytes: Buffer; covered: Box }> {
  const across = pixels.width / width;
  const down = pixels.height / height;
  const left = Math.floor(region.x1 * across);
  const top = Math.floor(region.y1 * down);
  const right = Math.min(Math.ceil(region.x2 * across), pixels.width);
  const bottom = Math.min(Math.ceil(region.y2 * down), pixels.height);
  const bytes = await sharp(pixels.data, {
    raw: { width: pixels.width, height: pixels.height, channels: 3 },
    limitInputPixels: false,
  })
    .extract({ left, top, width: right - left, height: bottom - top })
    .resize({ width: SIDE, height: SIDE, fit: 'inside', withoutEnlargement: true })
    .jpeg({ quality: 75 })
    .toBuffer();
  return { bytes, covered: { x1: left / across, y1: top / down, x2: right / across, y2: bottom / down } };
}

const sides = ({ x1, y1, x2, y2 }: Box): string[] =>
  [x1, y1, x2 - x1, y2 - y1].map((value) => value.toFixed(1));

function placed(box: Box): Markup {
  const [x, y, width, height] = sides(box);
  return html`x="${x}" y="${y}" width="${width}" height="${height}"`;
}

/** In the photo's own coordinates. The other labels are shown too, as a box is often wrong only beside them. */
async function cutOut(mistake: Mistake, sample: Sample, classes: readonly string[], image?: LoadedImage) {
  const { box, label, suggestion } = mistake;
  const region = regionOf(mistake, sample);
  const photo = image && (await crop(image, region));
  const neighbours = sample.objects
    .filter((object) => iouOf(object.box, region) > 0)
    .slice(0, MOST_NEIGHBOURS)
    .map(
      (object) =>
        html`<rect class="other" ${placed(object.box)}><title>${shorten(classes[object.classId])}</title></rect>`,
    );
  return html`<svg viewBox="${sides(region).join(' ')}" aria-hidden="true"><svg ${placed(region)} viewBox="${sides(region).join(' ')}">${[
    photo &&
      html`<image ${placed(photo.covered)} preserveAspectRatio="none" href="data:image/jpeg;base64,${photo.bytes.toString('base64')}"/>`,
    neighbours,
    label !== null && html`<rect class="labelled" ${placed(box)}/>`,
    suggestion !== null && html`<rect class="suggested" ${placed(suggestion.box)}/>`,
  ]}</svg></svg>`;
}

/** A picture of each of one image's mistakes. Where the photo cannot be read, they show the boxes alone. */
export async function cutOuts(
  sample: Sample,
  mistakes: readonly Mistake[],
  classes: readonly string[],
): Promise<Markup[]> {
  const scale = Math.max(...mistakes.map((mistake) => SIDE / longerSide(regionOf(mistake, sample))));
  const needed = () => ({ width: scale * sample.width, height: scale * sample.height });
  const image = await loadImage(await imageOf(sample), { needed }).catch(() => undefined);
  const pictures: Markup[] = [];
  for (const mistake of mistakes) pictures.push(await cutOut(mistake, sample, classes, image));
  return pictures;
}
