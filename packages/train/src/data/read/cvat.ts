import { DetError, type ImageSize } from '@det/core';
import { childNamed, parseXml, type XmlElement } from '@det/core/internal';
import type { KeypointLayout } from '@det/models';
import type { Problem } from '../dataset.ts';
import { parseSide } from '../fields.ts';
import { joinLayouts, pointNamesIn, settleLayout } from '../keypoint-layouts.ts';
import { splitOfLabelFile, splitOfPath } from '../split-names.ts';
import { filesThatStart, streamText } from '../text.ts';
import { isYes } from './attributes.ts';
import { ClassList, withoutEmptyClasses } from './class-list.ts';
import { readCvatShape } from './cvat-shapes.ts';
import { joinSkeletons, layoutOfSkeleton, listSkeletons, type SkeletonLabel } from './cvat-skeletons.ts';
import { type LabelFormat, readEach } from './labels.ts';
import { type ListedImage, locateImages } from './listed-images.ts';
import { groupShapes, type Shape } from './shapes.ts';
import { labelCandidates, type Survey } from './survey.ts';
import { reportUnusedLabelFiles } from './unused.ts';
import { elementError, xmlNumber } from './xml-fields.ts';

const CVAT_ROOT = /<annotations[\s>]/;

interface Frame extends ImageSize {
  name: string;
  subset?: string;
  shapes: Shape[];
}

/** The images of "CVAT for images", or the frames of "CVAT for video" that a track reaches. */
async function readFrames(file: string, classes: ClassList, problems: Problem[]) {
  const context = { file, classes, skeletons: new Map<string, SkeletonLabel>(), problems };
  const images: Frame[] = [];
  const videoFrames = new Map<number, Frame>();
  /** The task, job or project that was exported. */
  let meta: XmlElement | undefined;
  let videoSize = { width: 0, height: 0 };

  const readMeta = (element: XmlElement) => {
    meta = element.children.find((child) => childNamed(child, 'labels'));
    const labels = childNamed(meta, 'labels')?.children ?? [];
    context.skeletons = listSkeletons(labels);
    for (const label of labels) {
      const name = childNamed(label, 'name')?.text.trim();
      // A skeleton's points are labels too, with a parent.
      if (name && !childNamed(label, 'parent')) classes.idOf(name);
    }
    const size = childNamed(meta, 'original_size') ?? childNamed(element, 'original_size');
    const [width, height] = ['width', 'height'].map((side) => parseSide(childNamed(size, side)?.text));
    videoSize = { width, height };
  };
  const readImage = (image: XmlElement) => {
    const { name, subset = childNamed(meta, 'subset')?.text, width, height } = image.attributes;
    if (!name) throw elementError(file, image, 'the <image> has no name');
    const size = { width: parseSide(width), height: parseSide(height) };
    const shapes = image.children.flatMap((element) => readCvatShape(context, element, element, size) ?? []);
    images.push({ name, subset, ...size, shapes });
  };
  const readTrack = (track: XmlElement) => {
    if ((childNamed(meta, 'tasks')?.children.length ?? 1) > 1) {
      throw new DetError(
        'bad-dataset',
        `${file}: line ${track.line}: the tracks of several tasks cannot be matched with their frames. ` +
          'Export the project as "CVAT for images".',
      );
    }
    const { subset = childNamed(meta, 'subset')?.text } = track.attributes;
    for (const element of track.children) {
      if (element.name === 'attribute') continue;
      const number = xmlNumber(file, element, 'frame', element.attributes.frame);
      const name = `frame_${String(number).padStart(6, '0')}`;
      const frame = videoFrames.get(number) ?? { name, subset, ...videoSize, shapes: [] };
      videoFrames.set(number, frame);
      const shape = !isYes(element.attributes.outside) && readCvatShape(context, element, track, videoSize);
      if (shape) frame.shapes.push(shape);
    }
  };
  await parseXml(file, streamText(file), (child) => {
    if (child.name === 'meta') readMeta(child);
    else if (child.name === 'image') readImage(child);
    else if (child.name === 'track') readTrack(child);
  });
  const frames = images.concat([...videoFrames].sort(([a], [b]) => a - b).map(([, frame]) => frame));
  return { frames, skeletons: context.skeletons };
}

function objectsOf(shapes: readonly Shape[]): Shape[] {
  const skeletons = shapes.filter(({ keypoints }) => keypoints);
  return joinSkeletons(groupShapes(shapes.filter(({ keypoints }) => !keypoints)), skeletons);
}

const findLabelFiles = (survey: Survey) => filesThatStart(labelCandidates(survey, '.xml'), CVAT_ROOT);

/** CVAT's own XML, version 1.1: one file for a task or a project. Classes are in the order of its labels. */
export const cvat: LabelFormat = {
  description: 'CVAT (an .xml file with <annotations>)',
  position: 'line',
  units: 'pixels',

  recognises: async (survey) => (await findLabelFiles(survey)).length > 0,

  async read(survey, findings) {
    const classes = new ClassList();
    const layouts: KeypointLayout[] = [];
    const skeletonNames = new Set<string>();
    const readFile = async (labelFile: string, problems: Problem[]): Promise<ListedImage[]> => {
      const { frames, skeletons } = await readFrames(labelFile, classes, problems);
      for (const skeleton of skeletons) layouts.push(await layoutOfSkeleton(labelFile, skeleton, problems));
      for (const { shapes } of frames)
        for (const { classId, keypoints } of shapes) if (keypoints) skeletonNames.add(classes.names[classId]);
      return frames.map(({ subset = '', shapes, ...frame }) => {
        const split = splitOfPath(subset) ?? splitOfLabelFile(survey.root, labelFile);
        return { ...frame, labelFile, split, objects: objectsOf(shapes) };
      });
    };
    const files = await findLabelFiles(survey);
    reportUnusedLabelFiles(survey, '.xml', files, findings.problems);
    const listed: ListedImage[][][] = [];
    // One at a time, so that the order of the classes does not depend on timing.
    for (const file of files) listed.push(await readEach([file], findings, readFile));
    const images = locateImages(survey, listed.flat(2), findings.problems);
    // A file without <meta> names its points only in its skeletons.
    const declared = new Set(layouts.flatMap(({ names }) => names));
    const names = pointNamesIn(images).filter((name) => !declared.has(name));
    const keypoints = joinLayouts(survey.entry ?? survey.root, [...layouts, settleLayout({ names })]);
    // A label whose skeletons all went to boxes is no class.
    return withoutEmptyClasses({ classes: classes.names, images, keypoints }, skeletonNames);
  },
};
