// Decodes what a page can hold, as det decodes a file: upright, without its colour profile, and over white.
import { DetError, type ImageSize, type Pixels, shrunkSize } from '@det/core/portable';
import type { ExportMetadata } from '../export/metadata.ts';
import { resizedSize } from '../network/resized-size.ts';

// This package is compiled without the DOM's types, which would let the rest of it use what Node lacks.
type Bitmap = ImageSize & { close(): void };
declare function createImageBitmap(image: object, options: object): Promise<Bitmap>;
declare class OffscreenCanvas {
  constructor(width: number, height: number);
  getContext(
    kind: '2d',
    options: object,
  ): {
    fillStyle: string;
    imageSmoothingQuality: string;
    fillRect(x: number, y: number, width: number, height: number): void;
    drawImage(image: Bitmap, x: number, y: number, width: number, height: number): void;
    getImageData(x: number, y: number, width: number, height: number): { data: Uint8ClampedArray };
  };
}

/** A `File` or `Blob`, an image, video or canvas element, an `ImageBitmap`, `ImageData`, a `VideoFrame`, or raw RGB. */
export type BrowserImage = Blob | ImageSize | { displayWidth: number } | Pixels;

/** An image's own size, and its pixels, which may be fewer. */
export interface Decoded extends ImageSize {
  pixels: Pixels;
}

function draw(bitmap: Bitmap, { width, height }: ImageSize): Pixels {
  const context = new OffscreenCanvas(width, height).getContext('2d', { willReadFrequently: true });
  context.fillStyle = 'white';
  context.fillRect(0, 0, width, height);
  context.imageSmoothingQuality = 'high';
  context.drawImage(bitmap, 0, 0, width, height);
  bitmap.close();
  const { data: rgba } = context.getImageData(0, 0, width, height);
  const data = new Uint8Array(3 * width * height);
  for (let from = 0, to = 0; to < data.length; from += 4, to += 3) {
    data[to] = rgba[from];
    data[to + 1] = rgba[from + 1];
    data[to + 2] = rgba[from + 2];
  }
  return { width, height, data };
}

function copy({ width, height, data }: Pixels): Pixels {
  if (data.length > 0 && data.length === 3 * width * height)
    return { width, height, data: new Uint8Array(data) };
  throw new DetError(
    'bad-image',
    `Raw pixels of ${width}×${height} need 3 bytes each, but there are ${data.length} bytes. Give RGBA as \`ImageData\`.`,
  );
}

/**
 * The image as it is at the call, so that a video may play on and a buffer may be reused. A very large one is shrunk, as
 * `detect` shrinks it: a phone's photo in float32 is more than a phone's GPU takes.
 */
export async function decode(
  image: BrowserImage,
  { preprocessing, imageSize }: ExportMetadata,
): Promise<Decoded> {
  if (Object(image).data instanceof Uint8Array) {
    const pixels = copy(image as Pixels);
    return { width: pixels.width, height: pixels.height, pixels };
  }
  try {
    const bitmap = await createImageBitmap(image, { colorSpaceConversion: 'none' });
    const size = { width: bitmap.width, height: bitmap.height };
    const mayShrink = preprocessing.antialias && !imageSize;
    const shrunk = mayShrink
      ? shrunkSize(size, { needed: () => resizedSize(size, preprocessing) })
      : undefined;
    return { ...size, pixels: draw(bitmap, shrunk ?? size) };
  } catch (cause) {
    const remedy =
      'Give a picture that the browser can show. An element must have loaded, from this origin or with CORS.';
    const reason = (cause as Error).message.replace(/\.$/, '');
    throw new DetError('bad-image', `Cannot read the image: ${reason}. ${remedy}`, { cause });
  }
}
