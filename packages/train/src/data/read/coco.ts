import { basename } from 'node:path';
import { DetError, maskBox } from '@det/core';
import { groupBy } from '@det/core/internal';
import type { KeypointLayout } from '@det/models';
import type { Problem } from '../dataset.ts';
import { tidyName } from '../fields.ts';
import { joinLayouts } from '../keypoint-layouts.ts';
import { SPLIT_NAMES, splitOfLabelFile, withoutRepeatedTrainval } from '../split-names.ts';
import { filesThatStart, startMatches } from '../text.ts';
import { type Attribute, addExtra, applyCvatAttributes } from './attributes.ts';
import { ClassList, withoutEmptyClasses } from './class-list.ts';
import { settleCrowds } from './coco-crowds.ts';
import { type CocoFile, readCocoFile, toCorners } from './coco-file.ts';
import { CocoKeypoints } from './coco-keypoints.ts';
import { boxAround } from './keypoints.ts';
import { LABELME_KEY } from './labelme.ts';
import type { LabelFormat, StatedImage, StatedObject } from './labels.ts';
import { type ListedImage, locateImages } from './listed-images.ts';
import { labelCandidates, type Survey } from './survey.ts';
import { reportUnusedLabelFiles } from './unused.ts';

/** Label Studio's and CreateML's files have "annotations" too, but they are lists. */
const COCO_START = /^(?!\s*\[).*"(images|annotations|categories)"\s*:\s*\[/s;
const LIST_START = /^\s*\[/;

function findCocoFiles(survey: Survey): Promise<string[]> | string[] {
  const candidates = labelCandidates(survey, '.json');
  if (!survey.entry) return filesThatStart(candidates, COCO_START);
  return candidates.filter((file) => !startMatches(file, LABELME_KEY) && !startMatches(file, LIST_START));
}

/** COCO's own download has captions and keypoints of the same images beside the instances. */
function withoutOtherTasks(files: string[]): string[] {
  const isOtherTask = (file: string) => /^(captions|person_keypoints|panoptic|stuff)_/.test(basename(file));
  return files.every(isOtherTask) ? files : files.filter((file) => !isOtherTask(file));
}

function repeatedId(file: string, kind: string, id: string | number): Error {
  return new DetError('bad-dataset', `${file}: two ${kind} have the id ${id}. Give each its own id.`);
}

/** The class of each category id. Classes match by name, and new names are added to `classes`. */
function mapCategories(file: string, { categories }: CocoFile, classes: ClassList) {
  const classIds = new Map<string, number>();
  for (const { id, name } of categories) {
    const classId = classes.idOf(name);
    if ((classIds.get(String(id)) ?? classId) !== classId) throw repeatedId(file, 'categories', id);
    classIds.set(String(id), classId);
  }
  return classIds;
}

/** Roboflow lists the project as a first category, which is the parent of the classes and has no objects. */
function findProjectName({ categories: [first, ...others] }: CocoFile): string | undefined {
  const isParent =
    others.length > 0 && others.every(({ supercategory }) => tidyName(String(supercategory)) === first.name);
  const isClass = others.some(({ name }) => name === first.name);
  return isParent && !isClass && first.supercategory === 'none' ? first.name : undefined;
}

function listImages(labelFile: string, content: CocoFile, split: ListedImage['split']) {
  const images = new Map<string, ListedImage>();
  for (const { id, file_name, coco_url, width, height } of content.images) {
    if (images.has(String(id))) throw repeatedId(labelFile, 'images', id);
    const name = file_name || coco_url || String(id);
    images.set(String(id), {
      id,
      name,
      labelFile,
      split,
      width: width ?? 0,
      height: height ?? 0,
      objects: [],
    });
  }
  return images;
}

/** One file may label the folders of several splits. One such word alone says nothing: `val2017` may be all there is. */
function dropLoneSplit(images: readonly StatedImage[]): void {
  const splits = new Set(images.flatMap((image) => image.splits));
  if (splits.has('train') && splits.size > 1) return;
  for (const image of images) image.splits = [];
}

function addAttributes(object: StatedObject, annotation: CocoFile['annotations'][number]): StatedObject {
  const { attributes, ignore, difficult, score, track_id } = annotation;
  if (attributes || ignore || difficult) {
    const flags: Attribute[] = Object.entries({ ignore, difficult });
    applyCvatAttributes(object, flags.concat(Object.entries(attributes ?? {})));
  }
  if (typeof score === 'number') addExtra(object, 'scores');
  if (track_id !== undefined) addExtra(object, 'track ids');
  return object;
}

function addObjects(
  file: string,
  { annotations }: CocoFile,
  images: ReadonlyMap<string, ListedImage>,
  classIds: ReadonlyMap<string, number>,
  points: CocoKeypoints,
  problems: Problem[],
): void {
  for (const [index, annotation] of annotations.entries()) {
    const { id, image_id, category_id, bbox, area, iscrowd, segmentation: outline } = annotation;
    const position = id ?? `at index ${index}`;
    const classId = classIds.get(String(category_id));
    if (classId === undefined) {
      throw new DetError(
        'bad-dataset',
        `${file}: annotation ${position} has category_id ${category_id}, which "categories" does not list. ` +
          'Add the category or correct the id.',
      );
    }
    const image = images.get(String(image_id));
    const segmentation = outline?.segmentation;
    const keypoints = points.of(annotation, position);
    const box = bbox?.length ? toCorners(bbox) : segmentation && maskBox(segmentation);
    const bounds = box ? { box } : keypoints && boxAround(keypoints);
    if (image && bounds) {
      if (outline?.problem) problems.push({ file, message: `annotation ${position}: ${outline.problem}` });
      const object = {
        classId,
        position,
        crowd: Boolean(iscrowd),
        area: area || (bbox?.length ? bbox[2] * bbox[3] : undefined),
        segmentation,
        keypoints,
        ...bounds,
      };
      image.objects.push(addAttributes(object, annotation));
    } else {
      const cause = image ? 'it has no bbox' : `"images" does not list its image_id ${image_id}`;
      problems.push({ file, message: `annotation ${position}: ${cause}, so it is dropped` });
    }
  }
}

/** COCO: one JSON file for each split, which its name or folder gives, or one for the images' folders of all. */
export const coco: LabelFormat = {
  description: 'COCO (a .json file with "images", "annotations" and "categories")',
  position: 'annotation',
  units: 'pixels',

  recognises: async (survey) => (await findCocoFiles(survey)).length > 0,

  async read(survey, { problems }, { crowds }) {
    const splitOf = (file: string) => splitOfLabelFile(survey.root, file);
    // The training file goes first, so that its order of classes is the data set's.
    const place = (file: string) => SPLIT_NAMES.indexOf(splitOf(file) ?? 'test');
    const found = await findCocoFiles(survey);
    reportUnusedLabelFiles(survey, '.json', found, problems);
    const classes = new ClassList();
    const categoryIds = new Map<string, Map<string, number>>();
    const projectNames = new Set<string | undefined>();
    const layouts: KeypointLayout[] = [];
    const listed: ListedImage[][] = [];
    for (const file of withoutRepeatedTrainval(withoutOtherTasks(found)).sort(
      (a, b) => place(a) - place(b),
    )) {
      const content = await readCocoFile(file);
      if (content.images.length === 0 || content.annotations.length === 0) {
        problems.push({ file, message: 'it has no "images" or no "annotations", so it is left out' });
        continue;
      }
      if (!crowds) settleCrowds(file, content, problems);
      const classIds = mapCategories(file, content, classes);
      const images = listImages(file, content, splitOf(file));
      const points = new CocoKeypoints(file, content, problems);
      addObjects(file, content, images, classIds, points, problems);
      layouts.push(...points.layouts.values());
      categoryIds.set(file, classIds);
      projectNames.add(findProjectName(content));
      listed.push([...images.values()]);
    }
    const images = locateImages(survey, listed.flat(), problems);
    for (const [file = '', own] of groupBy(images, ({ labelFile }) => labelFile)) {
      if (!splitOf(file)) dropLoneSplit(own);
    }
    const keypoints = joinLayouts(survey.entry ?? survey.root, layouts);
    return withoutEmptyClasses({ classes: classes.names, images, categoryIds, keypoints }, projectNames);
  },
};
