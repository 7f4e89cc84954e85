export { Budget } from './budget.ts';
export { isImageName, isOtherPictureName, passedOverPicture } from './files.ts';
export { describeFlaws } from './flaws.ts';
export { toEightBits } from './levels.ts';
export { pixelsIn } from './load.ts';
export { hasRasterSignature, imageFormats } from './load-failure.ts';
export { previewImage } from './preview.ts';
