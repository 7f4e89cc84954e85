import { DetError, parseOptions } from '@det/core';
import { advice, mention } from '@det/core/wording';
import { z } from 'zod';
import type { Dataset, DatasetFormat, Problem } from './dataset.ts';
import { mapFiles } from './files.ts';
import { type Combining, combineDatasets } from './merge.ts';
import { pathList } from './photos.ts';
import { problemsByFolder } from './problems.ts';
import { cleanImage, refuseFractions } from './read/clean.ts';
import { coco } from './read/coco.ts';
import { createml } from './read/createml.ts';
import { checkCrowds } from './read/crowds.ts';
import { cvat } from './read/cvat.ts';
import { reportMadeBoxes } from './read/keypoints.ts';
import { labelStudio } from './read/label-studio.ts';
import { labelme } from './read/labelme.ts';
import type { Findings, LabelFormat, Labels, ReadOptions, StatedImage } from './read/labels.ts';
import { refuseArchives, type Survey, surveyDataset } from './read/survey.ts';
import { voc } from './read/voc.ts';
import { yolo } from './read/yolo.ts';
import { arrangeSplits } from './splits.ts';
import { unzipped } from './zip.ts';

/** In order of preference, for a folder that holds several. */
const FORMATS: Record<DatasetFormat, LabelFormat> = {
  coco,
  voc,
  yolo,
  labelme,
  cvat,
  'label-studio': labelStudio,
  createml,
};
const FORMAT_NAMES = Object.keys(FORMATS) as DatasetFormat[];

export interface LoadDatasetOptions extends ReadOptions, Combining {
  /**
   * The folder or zip of the images, when they do not lie with the labels. Of several data sets, it serves all but
   * the folders and zips that hold images. A list has one for each data set.
   */
  images?: string | readonly string[];
  /**
   * The labels to read, when the folder holds several formats. By default, the first of COCO, VOC, YOLO, LabelMe,
   * CVAT, Label Studio and Create ML, which is then reported.
   */
  format?: DatasetFormat;
}

const loadOptions = z.object({
  images: pathList.default([]),
  renameClasses: z.record(z.string(), z.string()).optional(),
  background: pathList.default([]),
  format: z.enum(FORMAT_NAMES).optional(),
  crowds: z.enum(['objects', 'regions']).optional(),
});

export class NoLabelsError extends DetError {}

async function recognise(survey: Survey, wanted: readonly DatasetFormat[]): Promise<DatasetFormat[]> {
  const found: DatasetFormat[] = [];
  for (const name of wanted) if (await FORMATS[name].recognises(survey)) found.push(name);
  if (found.length === 0) {
    await refuseArchives(survey);
    throw new NoLabelsError(
      'bad-dataset',
      `${survey.entry ?? survey.root}: no labels were found. Give the folder that holds the labels and images, ` +
        `in one of these formats: ${wanted.map((name) => FORMATS[name].description).join('; ')}.`,
    );
  }
  return found;
}

/** Reads the first format that holds any image. Label Studio's YOLO export has a notes.json that starts like COCO. */
async function readFirst(
  survey: Survey,
  [format, ...others]: DatasetFormat[],
  options: ReadOptions,
): Promise<{ format: DatasetFormat; labels: Labels; findings: Findings }> {
  const findings: Findings = { problems: [], errors: [] };
  const labels = await FORMATS[format].read(survey, findings, options);
  if (others.length > 0) {
    if (labels.images.length + findings.errors.length === 0) return readFirst(survey, others, options);
    findings.problems.unshift({
      file: survey.root,
      message: `it holds ${[format, ...others].join(' and ')} labels; ${format} is read, unless ${mention('format')} names another`,
    });
  }
  return { format, labels, findings };
}

function countExtras(images: readonly StatedImage[]): Record<string, number> {
  const counts: Record<string, number> = {};
  for (const { objects } of images) {
    for (const { extras } of objects)
      if (extras) for (const extra of extras) counts[extra] = (counts[extra] ?? 0) + 1;
  }
  return counts;
}

/** The error for the label files that could not be read. */
function refusal([{ file, message }, ...others]: Problem[]): Error {
  const rest =
    others.length > 0
      ? ` ${advice('check-data', '`checkDataset`')} lists all ${others.length + 1} such files.`
      : '';
  return new DetError('bad-dataset', `${file}: ${message}${rest}`);
}

interface Reading {
  dataset: Dataset;
  errors: Problem[];
}

async function readOne(
  path: string,
  survey: Survey,
  { format: wanted, crowds }: Pick<LoadDatasetOptions, 'format' | 'crowds'>,
): Promise<Reading> {
  const found = await recognise(survey, wanted ? [wanted] : FORMAT_NAMES);
  const { format, labels, findings } = await readFirst(survey, found, { crowds });
  const { images, keypoints, ...classes } = labels;
  const hasPoints = images.some(({ objects }) => objects.some((object) => object.keypoints));
  reportMadeBoxes(survey.entry ?? survey.root, images, findings.problems);
  if (!crowds) checkCrowds(survey.entry ?? survey.root, images, findings.problems);
  if (crowds === 'objects')
    for (const { objects } of images) for (const object of objects) object.crowd = false;
  if (FORMATS[format].units === 'pixels') refuseFractions(images, format);
  const cleaned = await mapFiles(images, (image) => cleanImage(image, FORMATS[format]));
  const missing = images.filter((image) => image.missing).map(({ file }) => file);
  // Commands show only the first few problems, so lost images come first.
  const problems = problemsByFolder(missing, 'not found').concat(
    cleaned.flatMap(({ sample, problems }) => (sample ? [] : problems)),
    findings.problems,
    problemsByFolder(survey.otherPictures, 'in a format that det does not read left out'),
    cleaned.flatMap(({ sample, problems }) => (sample ? problems : [])),
  );
  const placed = cleaned.flatMap(({ sample }, index) =>
    sample ? [{ sample, splits: images[index].splits }] : [],
  );
  const arranged = arrangeSplits(survey.root, placed, problems);
  const { errors } = findings;
  if (Object.keys(arranged.splits).length === 0) {
    if (errors.length > 0) throw refusal(errors.slice(0, 1));
    const hint = problems.length > 0 ? ` (${problems[0].file}: ${problems[0].message})` : '';
    throw new DetError(
      'bad-dataset',
      `${path}: no labelled object was found${hint}. Check that the labels are ${FORMATS[format].description}, ` +
        'and that they name the images.',
    );
  }
  return {
    dataset: {
      format,
      ...classes,
      ...(hasPoints && { keypoints }),
      ...arranged,
      unread: countExtras(images),
      problems,
    },
    errors,
  };
}

/** `images` is for this data set, unless it `isShared` by several and this one holds its own. */
async function surveyWith(path: string, images: string | undefined, isShared: boolean): Promise<Survey> {
  const place = await unzipped(path);
  if (images === undefined) return surveyDataset(place);
  const own = isShared ? await surveyDataset(place) : undefined;
  return own && !own.entry && own.images.length > 0 ? own : surveyDataset(place, await unzipped(images));
}

/** As `loadDataset`, but where a label file of many cannot be read, it is left out and listed in `errors`. */
export async function readDataset(
  given: string | readonly string[],
  options: LoadDatasetOptions = {},
): Promise<Reading> {
  const { paths } = parseOptions(z.object({ paths: pathList }), { paths: given }, 'loadDataset');
  const { images, renameClasses, background, ...reading } = parseOptions(loadOptions, options, 'loadDataset');
  if (images.length > 1 && images.length !== paths.length) {
    throw new DetError(
      'bad-option',
      `${mention('images')} names ${images.length} folders. Give one, or one for each data set in their order.`,
      { option: 'images' },
    );
  }
  const readings: Reading[] = [];
  for (const [index, path] of paths.entries()) {
    const survey = await surveyWith(path, images[index] ?? images[0], images.length < paths.length);
    const hint = paths.length > 1 && survey.images.length > 0;
    readings.push(
      await readOne(path, survey, reading).catch((error) => {
        if (hint && error instanceof NoLabelsError)
          error.message += ` Photos with nothing to find in them go in ${mention('background')}.`;
        throw error;
      }),
    );
  }
  const sources = readings.map(({ dataset }, index) => ({ path: paths[index], dataset }));
  return {
    dataset: await combineDatasets(sources, { renameClasses, background }),
    errors: readings.flatMap(({ errors }) => errors),
  };
}

/**
 * Loads a COCO, VOC, YOLO, LabelMe, CVAT, Label Studio or CreateML data set from its folder, its zip or its main file.
 * Several become one, with their classes joined by name and each image in the split that it has alone.
 * Boxes come back in continuous pixels of the upright image. Whatever was dropped, repaired or decided is in
 * `problems`; what cannot be read without guessing is an error. Only image headers are read: `checkImages` looks further.
 *
 * @example
 * const data = await loadDataset(['pets', 'export.zip'], { renameClasses: { Dog: 'dog' }, background: 'empty-rooms' });
 */
export async function loadDataset(
  paths: string | readonly string[],
  options: LoadDatasetOptions = {},
): Promise<Dataset> {
  const { dataset, errors } = await readDataset(paths, options);
  if (errors.length > 0) throw refusal(errors);
  return dataset;
}
