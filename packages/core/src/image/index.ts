export { checkImage } from './check.ts';
export { listImages } from './files.ts';
export type { ImageFlaws } from './flaws.ts';
export { ImageError } from './image-error.ts';
export type { ImageInput, ImageSize, LoadedImage, LoadImageOptions, Pixels } from './load.ts';
export { loadImage, probeImage } from './load.ts';
export { maxImagePixels } from './load-failure.ts';
