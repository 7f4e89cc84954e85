import { trainDefaults as defaults, reviewDefaults } from '@det/train/defaults';
import { type Command, Option } from 'commander';
import { augmentationOptions } from '../flags/augmentation.ts';
import { addCommand, inGroup } from '../flags/command.ts';
import { viewOptions } from '../flags/detection.ts';
import { forceOption } from '../flags/force.ts';
import { modelHelp, modelOptions } from '../flags/model.ts';
import { count, countUpTo, integer, namePairs, repeated } from '../flags/values.ts';

export const writableFormats = ['coco', 'voc', 'yolo', 'cvat', 'label-studio'];
const readableFormats = [...writableFormats, 'labelme', 'createml'];

const dataHelp =
  'a folder, a zip, a .json of labels, a CVAT .xml, a data.yaml or a Darknet .data; several are merged';

/** The flags that say how a data set is read. `classFolders` also allows a classifier's. */
const readingOptions = ({ classFolders = false } = {}): Option[] =>
  inGroup('Data options:', [
    new Option(
      '--images <folder>',
      'the images, when they do not lie with the labels; once, or once for each data set',
    ).argParser(repeated),
    new Option('--rename-classes <old=new>', 'another name for a class of the labels; repeatable').argParser(
      namePairs,
    ),
    new Option('--background <folder>', 'training photos with nothing to find in them; repeatable').argParser(
      repeated,
    ),
    new Option(
      '--format <format>',
      `the labels to read, of several${classFolders ? "; 'folders' is a classifier's" : ''}`,
    ).choices(classFolders ? [...readableFormats, 'folders'] : readableFormats),
    new Option(
      '--crowds <kind>',
      'whether labels marked as crowds are single objects, or regions to ignore',
    ).choices(['objects', 'regions']),
  ]);

/** The flags that fit a data set to a model. */
const selectingOptions = (): Option[] =>
  inGroup('Data options:', [
    new Option(
      '--class <name>',
      'use only this class of the labels, and the rest as background; repeatable',
    ).argParser(repeated),
    new Option(
      '--proposals <file>',
      "for R-CNN, SPP-net and Fast R-CNN: regions in Selective Search's place, as COCO results",
    ),
  ]);

/** The same on `train`, `lr-find` and `eval`. */
export const dataOptions = (): Option[] =>
  inGroup('Data options:', [
    new Option('--data <path>', dataHelp).argParser(repeated).makeOptionMandatory(),
    ...readingOptions({ classFolders: true }),
    ...selectingOptions(),
  ]);

/** Adds the commands that help with labelling. */
function declareLabelling(data: Command): void {
  addCommand(data, 'review', 'list where a model disagrees with the labels, the likeliest mistake first', [
    new Option('--out <folder>', 'write review.html, a page of cut-outs, and review.json there'),
    new Option(
      '--cut-outs <count>',
      `how many the page shows, up to ${reviewDefaults.mostCutOuts} (default: ${reviewDefaults.cutOuts})`,
    ).argParser(countUpTo(reviewDefaults.mostCutOuts)),
    new Option('--json', 'print them all as JSON, and not a table of the first 30'),
    new Option('--split <name>', 'train, val, test or all').default(reviewDefaults.split),
    new Option('--rename <model=data>', "the data set's name for a model's class; repeatable").argParser(
      namePairs,
    ),
    ...viewOptions(),
    forceOption(),
    ...modelOptions().map((option) => option.makeOptionMandatory(option.long === '--model')),
    ...readingOptions(),
    ...selectingOptions(),
  ])
    .argument('<data...>', dataHelp)
    .action(async (paths, flags) => (await import('../commands/data/review.ts')).run(paths, flags));

  addCommand(data, 'next', "rank the photos to label next, by a model's doubt and by variety", [
    new Option(
      '--count <count>',
      `how many, up to ${reviewDefaults.mostPhotos} (default: ${reviewDefaults.photos})`,
    ).argParser(countUpTo(reviewDefaults.mostPhotos)),
    new Option('--labelled <folder>', 'photos that are labelled already; repeatable').argParser(repeated),
    new Option('--out <folder>', 'copy them into images/ in a new or empty folder'),
    new Option('--json', 'print [{ file, doubt, novelty }] as JSON'),
    ...viewOptions(),
    forceOption(),
    ...modelOptions(`${modelHelp} (default: none, so that only variety counts)`),
  ])
    .argument('<photos...>', 'folders, zips or single photos')
    .action(async (photos, flags) => (await import('../commands/data/next.ts')).run(photos, flags));
}

/** Adds `det data` and its commands. */
export function declareData(program: Command): void {
  const data = addCommand(
    program,
    'data',
    'check, convert, preview and review data sets, and choose photos to label',
  );

  addCommand(data, 'check', "count a data set's images and objects, and list its problems", [
    new Option(
      '--sheet <file>',
      'draw the labels of up to 24 images, the rarest classes first, into a .jpg or .png',
    ),
    new Option('--json', 'print { format, classes, splits, problems } as JSON'),
    forceOption(),
    ...readingOptions(),
  ])
    .argument('<data...>', dataHelp)
    .action(async (paths, flags) => (await import('../commands/data/check.ts')).run(paths, flags));

  addCommand(data, 'convert', 'write a data set in another format', [
    new Option('--to <format>', 'the format to write').choices(writableFormats).makeOptionMandatory(),
    new Option(
      '--out <folder>',
      'a new or empty folder, or that of the same conversion',
    ).makeOptionMandatory(),
    new Option('--labels-only', 'do not copy the images; load the result with --images'),
    new Option('--no-masks', 'write boxes only'),
    new Option('--no-keypoints', 'leave out the keypoints'),
    forceOption(),
    ...readingOptions(),
  ])
    .argument('<data...>', dataHelp)
    .action(async (paths, flags) => (await import('../commands/data/convert.ts')).run(paths, flags));

  addCommand(data, 'preview', 'draw augmented training images with their labels', [
    new Option('--out <file>', 'where the sheet goes').default('preview.jpg'),
    new Option('--count <count>', `how many images it holds (default: ${defaults.count})`).argParser(count),
    new Option('--model <name|file>', "whose size and augmentation to show (default: train's)"),
    new Option('--size <pixels>', 'the longer side of a resized image').argParser(count),
    new Option('--batch <count>', `images a batch (default: ${defaults.batch})`).argParser(count),
    new Option('--seed <integer>', `decides every random choice (default: ${defaults.seed})`).argParser(
      integer,
    ),
    forceOption(),
    ...augmentationOptions(),
    ...readingOptions(),
  ])
    .argument('<data...>', dataHelp)
    .action(async (paths, flags) => (await import('../commands/data/preview.ts')).run(paths, flags));

  declareLabelling(data);
}
