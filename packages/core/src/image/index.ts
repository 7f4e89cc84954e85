export { checkImage } from './check.ts';
export { isImageName, listImages } from './files.ts';
export type { ImageInput, ImageSize, LoadedImage, LoadImageOptions, Pixels } from './load.ts';
export { loadImage, maxImagePixels, probeImage } from './load.ts';
