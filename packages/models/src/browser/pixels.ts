// Decodes what a page can hold, as det decodes a file: upright, without its colour profile, and over white.
import { DetError, type ImageSize, type Pixels } from '@det/core/portable';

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
    fillRect(x: number, y: number, width: number, height: number): void;
    drawImage(image: Bitmap, x: number, y: number): void;
    getImageData(x: number, y: number, width: number, height: number): { data: Uint8ClampedArray };
  };
}

/** A `File` or `Blob`, an image, video or canvas element, an `ImageBitmap`, `ImageData`, a `VideoFrame`, or raw RGB. */
export type BrowserImage = Blob | ImageSize | { displayWidth: number } | Pixels;

function draw(bitmap: Bitmap): Pixels {
  const { width, height } = bitmap;
  const context = new OffscreenCanvas(width, height).getContext('2d', { willReadFrequently: true });
  context.fillStyle = 'white';
  context.fillRect(0, 0, width, height);
  context.drawImage(bitmap, 0, 0);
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

/** The image as it is at the call, so that a video may play on and a buffer may be reused. */
export async function toPixels(image: BrowserImage): Promise<Pixels> {
  if (Object(image).data instanceof Uint8Array) return copy(image as Pixels);
  try {
    return draw(await createImageBitmap(image, { colorSpaceConversion: 'none' }));
  } catch (cause) {
    const remedy =
      'Give a picture that the browser can show. An element must have loaded, from this origin or with CORS.';
    const reason = (cause as Error).message.replace(/\.$/, '');
    throw new DetError('bad-image', `Cannot read the image: ${reason}. ${remedy}`, { cause });
  }
}
