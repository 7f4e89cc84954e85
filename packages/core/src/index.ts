export { writeFileAtomically } from './atomic-file.ts';
export type { Box } from './boxes/box.ts';
export { isImageName, listImages } from './image/files.ts';
export type { ImageInput, ImageSize, LoadedImage, LoadImageOptions, Pixels } from './image/load.ts';
export { checkImage, loadImage, maxImagePixels, probeImage } from './image/load.ts';
export { parseOptions } from './options.ts';
export type { Safetensors, StoredTensor } from './safetensors.ts';
export { readSafetensors, readSafetensorsMetadata, writeSafetensors } from './safetensors.ts';
