import { basename } from 'node:path';
import { areaOf, type Box, DetError, probeImage } from '@det/core';
import { imageOf, type LabelledObject, type Problem, type Sample } from '../dataset.ts';
import { errorProblem } from '../problems.ts';
import { fitSegmentation } from '../segmentation.ts';
import { LARGEST_FRACTION, type LabelFormat, type StatedImage, type StatedObject } from './labels.ts';

type Size = Pick<Sample, 'width' | 'height'>;

/** Pixels. Rounding and VOC's origin put many sound boxes this far past the edge, which is not worth a report. */
const QUIET_OVERHANG = 1;

/** The image's own size, or the stated one when the image cannot be read. */
async function findSize(image: StatedImage, problems: Problem[]): Promise<Size | undefined> {
  const { file, labelFile = file, width = 0, height = 0 } = image;
  const stated = width > 0 && height > 0 ? { width, height } : undefined;
  if (image.missing) {
    if (!stated) problems.push({ file, message: 'it is missing and its size is unknown, so it is left out' });
    return stated;
  }
  let actual: Size;
  try {
    actual = await probeImage(await imageOf(image));
  } catch (error) {
    const { message } = errorProblem(file, error);
    problems.push({ file, message: stated ? message : `${message} It is left out.` });
    return stated;
  }
  if (stated && (width !== actual.width || height !== actual.height)) {
    const cause =
      width === actual.height && height === actual.width
        ? 'that size turned by 90°; the labels may ignore its EXIF orientation'
        : 'another size; it may have been resized after labelling';
    const sizes = `${width}×${height} for ${basename(file)}, but the upright image is ${actual.width}×${actual.height}`;
    problems.push({ file: labelFile, message: `the labels give ${sizes}, ${cause}` });
  }
  return actual;
}

function cleanObject(
  {
    classId,
    box: written,
    crowd = false,
    ignore = false,
    difficult = false,
    area,
    segmentation,
    keypoints,
    isBoxMade,
  }: StatedObject,
  { width, height }: Size,
  units: LabelFormat['units'],
  report: (message: string) => void,
): LabelledObject | undefined {
  const [scaleX, scaleY] = units === 'fractions' ? [width, height] : [1, 1];
  const whole: Box = {
    x1: Math.min(written.x1, written.x2) * scaleX,
    y1: Math.min(written.y1, written.y2) * scaleY,
    x2: Math.max(written.x1, written.x2) * scaleX,
    y2: Math.max(written.y1, written.y2) * scaleY,
  };
  const box: Box = {
    x1: Math.max(whole.x1, 0),
    y1: Math.max(whole.y1, 0),
    x2: Math.min(whole.x2, width),
    y2: Math.min(whole.y2, height),
  };
  const wholeArea = (whole.x2 - whole.x1) * (whole.y2 - whole.y1);
  if (!(box.x2 > box.x1 && box.y2 > box.y1)) {
    const cause = wholeArea > 0 ? `lies outside the ${width}×${height} image` : 'has no size';
    report(`the box ${cause}, so it is dropped`);
    return undefined;
  }
  if (written.x1 > written.x2 || written.y1 > written.y2) {
    report("the box's corners are swapped, so they are put in order");
  }
  const overhang = isBoxMade ? 0 : Math.max(-whole.x1, -whole.y1, whole.x2 - width, whole.y2 - height);
  if (overhang > QUIET_OVERHANG) {
    report(`the box reaches ${overhang.toFixed(1)} pixels past the edge, so it is clipped`);
  }
  const object: LabelledObject = {
    classId,
    box,
    crowd: crowd || ignore,
    difficult,
    area: area && area > 0 ? area : isBoxMade ? areaOf(box) : wholeArea,
  };
  if (overhang > 0) object.unclipped = whole;
  const fitted = segmentation && fitSegmentation(segmentation, { width, height }, units);
  if (fitted?.problem) report(fitted.problem);
  if (fitted?.segmentation) object.segmentation = fitted.segmentation;
  if (keypoints) {
    object.keypoints =
      units === 'pixels'
        ? keypoints
        : keypoints.map((point) => ({ ...point, x: point.x * width, y: point.y * height }));
    // They stay, since metrics score against them as they do against an unclipped box.
    const outside = object.keypoints.find(
      ({ x, y }) => Math.max(-x, -y, x - width, y - height) > QUIET_OVERHANG,
    );
    if (outside)
      report(`the keypoint "${outside.name}" lies outside the ${width}×${height} image, so it is not learnt`);
  }
  return object;
}

/**
 * Turns what a label file states into a sample whose boxes are in pixels, ordered, inside the image and of
 * positive size, and says what that took. There is no sample when the image's size cannot be known.
 */
export async function cleanImage(
  image: StatedImage,
  format: Pick<LabelFormat, 'position' | 'units'>,
): Promise<{ sample?: Sample; problems: Problem[] }> {
  const { id, file, labelFile } = image;
  const problems: Problem[] = [];
  const size = await findSize(image, problems);
  if (!size) return { problems };
  const objects: LabelledObject[] = [];
  for (const stated of image.objects) {
    const object = cleanObject(stated, size, format.units, (message) =>
      problems.push({
        file: labelFile ?? file,
        message: `${format.position} ${stated.position}: ${message}`,
      }),
    );
    if (object) objects.push(object);
  }
  const sample: Sample = { id, file, width: size.width, height: size.height, objects, labelFile };
  if (image.image) sample.image = image.image;
  return { sample, problems };
}

/** Fractions in a format of pixels would load as specks in each image's corner, and train a model that finds nothing. */
export function refuseFractions(images: readonly StatedImage[], format: string): void {
  const isSpeck = ({ box }: StatedObject) => Object.values(box).every((side) => side <= LARGEST_FRACTION);
  if (!images.every(({ objects }) => objects.every(isSpeck))) return;
  const isFractional = ({ box }: StatedObject) => !Object.values(box).every(Number.isInteger);
  const image = images.find(({ objects }) => objects.some(isFractional));
  if (!image) return;
  throw new DetError(
    'bad-dataset',
    `${image.labelFile}: every box in the data set looks like fractions of its image, but ${format} labels are in ` +
      "pixels. Multiply by the image's width and height.",
  );
}
