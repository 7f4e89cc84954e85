import { dirname } from 'node:path';
import { DetError } from '@det/core';
import { mention } from '@det/core/wording';
import type { Problem } from '../dataset.ts';
import { stemOf } from '../files.ts';
import { withoutDrawings } from '../own-pictures.ts';
import { problemsByFolder } from '../problems.ts';
import { splitOfFolder } from '../split-names.ts';
import { anyStartMatches, startMatches } from '../text.ts';
import { orphanProblem, pairByStem } from './file-index.ts';
import { type LabelFormat, readEach } from './labels.ts';
import { withExtension } from './survey.ts';
import { reportUnusedImages } from './unused.ts';
import { findNameLists, isNamesFile } from './yolo-classes.ts';
import { readYoloConfig } from './yolo-config.ts';
import { interpretRows } from './yolo-objects.ts';
import { readYoloRows, YOLO_ROW } from './yolo-rows.ts';
import { findDocuments, readSources } from './yolo-sources.ts';

/** YOLO, as Ultralytics, Roboflow and Darknet lay it out: one text file for each image. */
export const yolo: LabelFormat = {
  description: 'YOLO (a data.yaml, or a .txt file of "class x y width height" rows for each image)',
  position: 'line',
  units: 'fractions',

  async recognises({ entry, documents }) {
    if (entry) return withExtension([entry], '.yaml', '.yml', '.data').length > 0;
    return (
      (await anyStartMatches(withExtension(documents, '.yaml', '.yml'), /^names\s*:/m)) ||
      anyStartMatches(withExtension(documents, '.txt'), YOLO_ROW)
    );
  },

  async read(survey, findings) {
    const { root } = survey;
    const { problems } = findings;
    const config = await readYoloConfig(survey, problems);
    const splitsOf = await readSources(survey, config, problems);
    const candidates = [...new Set([...survey.images, ...splitsOf.keys()])];
    if (candidates.length === 0) {
      throw new DetError(
        'bad-dataset',
        `${root}: no images were found, and YOLO labels need their sizes. ` +
          `Put the images beside the labels, or name their folder with ${mention('images')}.`,
        { option: 'images' },
      );
    }
    const documents = await findDocuments(survey, splitsOf.keys());
    const texts = withExtension(documents, '.txt').filter((file) => !isNamesFile(file));
    const { labelFileOf, orphans } = pairByStem(root, texts, candidates, problems);
    const lists = await findNameLists(
      { ...survey, ...config, documents },
      [...labelFileOf.values()],
      problems,
    );
    for (const file of orphans) if (startMatches(file, YOLO_ROW)) problems.push(orphanProblem(file));

    const labelledFolders = new Set([...labelFileOf.keys()].map((file) => dirname(file)));
    const wanted = candidates.filter((file) => splitsOf.has(file) || labelledFolders.has(dirname(file)));
    const unlabelled = wanted.filter((file) => !labelFileOf.has(file));
    const background = new Set(await withoutDrawings(unlabelled, problems));
    const files = wanted.filter((file) => labelFileOf.has(file) || background.has(file));
    problems.push(...problemsByFolder([...background], 'with no label file taken as background'));
    reportUnusedImages(survey, new Set(wanted), 'in a folder without labels', problems);

    const configured = new Set([...splitsOf.values()].flat());
    const readImage = async (_: string, __: Problem[], index: number) => {
      const file = files[index];
      const labelFile = labelFileOf.get(file);
      const byFolder = splitOfFolder(root, labelFile ?? file) ?? splitOfFolder(root, file);
      const splits = splitsOf.get(file) ?? (byFolder && !configured.has(byFolder) ? [byFolder] : []);
      const objects = labelFile ? await readYoloRows(labelFile) : [];
      return { id: stemOf(file), file, labelFile, splits, objects };
    };
    const labelFiles = files.map((file) => labelFileOf.get(file) ?? file);
    return interpretRows(root, await readEach(labelFiles, findings, readImage), lists, config, findings);
  },
};
