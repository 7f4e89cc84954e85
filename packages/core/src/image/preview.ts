import { Budget } from './budget.ts';
import { openPixels } from './libvips.ts';
import { type ImageInput, type ImageSize, loadImage, pixelsIn } from './load.ts';

const previews = new Budget();

/** The picture that a model sees, as a JPEG whose sides are at most `longestSide`. */
export async function previewImage(input: ImageInput, longestSide: number): Promise<Buffer> {
  const needed = (width: number, height: number): ImageSize => {
    const scale = Math.min(1, longestSide / Math.max(width, height));
    return { width: Math.ceil(scale * width), height: Math.ceil(scale * height) };
  };
  return previews.run(await pixelsIn(input), async () => {
    const { pixels, width, height } = await loadImage(input, { needed, borrow: true });
    return openPixels(pixels)
      .resize({ ...needed(width, height), fit: 'fill' })
      .jpeg({ quality: 90, chromaSubsampling: '4:4:4' })
      .toBuffer();
  });
}
