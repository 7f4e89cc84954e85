import { dirname, resolve, win32 } from 'node:path';
import type { Problem } from '../dataset.ts';
import { stemOf } from '../files.ts';
import { joinLayouts, pointNamesIn, settleLayout } from '../keypoint-layouts.ts';
import { splitOfFolder } from '../split-names.ts';
import { anyStartMatches, filesThatStart } from '../text.ts';
import { ClassList } from './class-list.ts';
import { FileIndex } from './file-index.ts';
import { readEmbeddedImage, readLabelmeFile } from './labelme-file.ts';
import { type LabelFormat, readEach, type StatedImage } from './labels.ts';
import { type Claim, pairFiles } from './pairing.ts';
import { labelCandidates, type Survey } from './survey.ts';
import { reportUnusedImages } from './unused.ts';

/** The embedded image may come first, and fill the start of the file. */
export const LABELME_KEY = /"shapes"\s*:\s*\[|"imageData"\s*:/;

/** Each file's image. Renaming a pair of files leaves the old name in `imagePath`, so the file's own stem comes first. */
function findImages(
  { root, images }: Survey,
  byStem: FileIndex,
  files: readonly { labelFile: string; imagePath: string }[],
  problems: Problem[],
): (string | undefined)[] {
  const stemClaims = files.map(({ labelFile: source, imagePath }): Claim => {
    const split = splitOfFolder(root, source);
    const fitting = byStem.fitting(source, source, split);
    const written = win32.parse(imagePath).name === stemOf(source) ? imagePath : undefined;
    return { source, written, mayBeStale: true, split, candidates: fitting.length === 1 ? fitting : [] };
  });
  const found = pairFiles(root, images, stemClaims);
  const byName = new FileIndex(root, images, 'name');
  const claims = stemClaims.map((claim, index) => {
    const written = files[index].imagePath;
    const candidates = found[index] ? [] : byName.fitting(written, claim.source, claim.split);
    return candidates.length > 0 ? { ...claim, written, candidates } : claim;
  });
  return pairFiles(root, images, claims, problems);
}

/** LabelMe: one JSON file for each image. Classes are the names that occur, sorted. */
export const labelme: LabelFormat = {
  description: 'LabelMe (a .json file with "shapes" for each image)',
  position: 'shape',
  units: 'pixels',

  recognises: (survey) => anyStartMatches(labelCandidates(survey, '.json'), LABELME_KEY),

  async read(survey, findings) {
    const { root } = survey;
    const byStem = new FileIndex(root, survey.images, 'stem');
    const classes = new ClassList();
    const candidates = labelCandidates(survey, '.json');
    // A file that is named after an image is meant as its labels, even if it is too damaged to look like them.
    const marked = new Set(await filesThatStart(candidates, LABELME_KEY));
    for (const file of candidates) {
      if (marked.has(file) || byStem.fitting(file, file).length === 0) continue;
      findings.problems.push({ file, message: 'it has no "shapes", so it is left out' });
    }
    const files = await readEach([...marked], findings, (file, problems) =>
      readLabelmeFile(file, classes, problems),
    );
    const found = findImages(survey, byStem, files, findings.problems);
    const images = files.map(({ labelFile, labels, imagePath, isEmbedded }, index): StatedImage => {
      const isOwn = isEmbedded && !found[index];
      const ownName = stemOf(labelFile) + (win32.extname(imagePath) || '.jpg');
      const file = found[index] ?? resolve(dirname(labelFile), isOwn ? ownName : imagePath || ownName);
      const split = splitOfFolder(root, labelFile) ?? splitOfFolder(root, file);
      return {
        id: stemOf(file),
        file,
        missing: !found[index] && !isEmbedded,
        image: isOwn ? () => readEmbeddedImage(labelFile) : undefined,
        labelFile,
        splits: split ? [split] : [],
        ...labels,
      };
    });
    reportUnusedImages(survey, new Set(found), 'with no readable JSON file', findings.problems);
    const keypoints = joinLayouts(root, [settleLayout({ names: pointNamesIn(images) })]);
    return { classes: classes.sorted(images), images, keypoints };
  },
};
