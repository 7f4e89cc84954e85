import { parseOptions } from '@det/core';
import pMap from 'p-map';
import { z } from 'zod';
import { cleanImage } from './clean.ts';
import { coco } from './coco.ts';
import type { Dataset, DatasetFormat, Problem } from './dataset.ts';
import type { LabelFormat } from './labels.ts';
import { problemsByFolder } from './problems.ts';

import { arrangeSplits } from './splits.ts';
import { FILE_CONCURRENCY, type Survey, surveyDataset } from './survey.ts';
import { voc } from './voc.ts';
import { yolo } from './yolo.ts';

/** In order of preference, for a folder that holds several. */
const FORMATS: Record<DatasetFormat, LabelFormat> = { coco, voc, yolo };
const FORMAT_NAMES = Object.keys(FORMATS) as DatasetFormat[];

export interface LoadDatasetOptions {
  /** The folder of the images, when they do not lie with the labels. */
  images?: string;
  /** The labels to read, when the folder holds several formats. */
  format?: DatasetFormat;
}

const loadOptions = z.object({
  images: z.string().optional(),
  format: z.enum(FORMAT_NAMES).optional(),
});

async function recognise(survey: Survey, wanted: readonly DatasetFormat[], problems: Problem[]) {
  const found: DatasetFormat[] = [];
  for (const name of wanted) if (await FORMATS[name].recognises(survey)) found.push(name);
  if (found.length === 0) {
    throw new Error(
      `${survey.entry ?? survey.root}: no labels were found. Give the folder that holds the labels and images, ` +
        `in one of these formats: ${wanted.map((name) => FORMATS[name].description).join('; ')}.`,
    );
  }
  if (found.length > 1) {
    problems.push({
      file: survey.root,
      message: `it holds ${found.join(' and ')} labels; ${found[0]} is read`,
    });
  }
  return found[0];
}

/**
 * Loads a COCO, VOC or YOLO data set from its folder, its COCO file or its data.yaml. Boxes come back in
 * continuous pixels of the upright image. Whatever was dropped, repaired or decided is in `problems`; what
 * cannot be read without guessing is an error. Only image headers are read: `checkImages` decodes them.
 */
export async function loadDataset(path: string, options: LoadDatasetOptions = {}): Promise<Dataset> {
  const { images: imageFolder, format: wanted } = parseOptions(loadOptions, options, 'loadDataset');
  const survey = await surveyDataset(path, imageFolder);
  const found: Problem[] = [];
  const format = await recognise(survey, wanted ? [wanted] : FORMAT_NAMES, found);
  const { images, ...classes } = await FORMATS[format].read(survey, found);
  const cleaned = await pMap(images, (image) => cleanImage(image, FORMATS[format]), {
    concurrency: FILE_CONCURRENCY,
  });
  const missing = images.filter((image) => image.missing).map(({ file }) => file);
  const problems = found.concat(
    problemsByFolder(missing, 'not found'),
    cleaned.flatMap((image) => image.problems),
  );
  const placed = cleaned.flatMap(({ sample }, index) =>
    sample ? [{ sample, splits: images[index].splits }] : [],
  );
  const arranged = arrangeSplits(survey.root, placed, problems);
  if (Object.keys(arranged.splits).length === 0) {
    const hint = problems.length > 0 ? ` (${problems[0].file}: ${problems[0].message})` : '';
    throw new Error(
      `${path}: no labelled object was found${hint}. Check that the labels are ${FORMATS[format].description}, ` +
        'and that they name the images.',
    );
  }
  return { format, ...classes, ...arranged, problems };
}
