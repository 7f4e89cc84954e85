import { trainDefaults as defaults } from '@det/train/defaults';
import { type Command, Option } from 'commander';
import { augmentationOptions } from '../flags/augmentation.ts';
import { addCommand, inGroup } from '../flags/command.ts';
import { forceOption } from '../flags/force.ts';
import { count, integer, namePairs, repeated } from '../flags/values.ts';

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

/** The same on `train`, `lr-find` and `eval`. */
export const dataOptions = (): Option[] =>
  inGroup('Data options:', [
    new Option('--data <path>', dataHelp).argParser(repeated).makeOptionMandatory(),
    ...readingOptions({ classFolders: true }),
    new Option('--class <name>', 'use only this class of the labels; repeatable').argParser(repeated),
    new Option('--proposals <file>', "regions in Selective Search's place, as COCO results"),
  ]);

/** Adds `det data` and its commands. */
export function declareData(program: Command): void {
  const data = addCommand(program, 'data', 'check, convert and preview data sets');

  addCommand(data, 'check', "count a data set's images and objects, and list its problems", [
    new Option('--sheet <file>', 'draw the labels of some images, into a .jpg or .png'),
    new Option('--json', 'print the counts and the problems as JSON'),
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
    new Option('--labels-only', 'do not copy the images'),
    new Option('--no-masks', 'write boxes only'),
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
}
