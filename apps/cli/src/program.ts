import { createRequire } from 'node:module';
import { Command, Option } from 'commander';
import { defaultModels } from './default-models.ts';
import { count, fraction, namePairs } from './flag-values.ts';
import { dataHelp, declareData, labelOptions, readingOptions } from './flags/data.ts';
import { rateFinderOptions, trainOptions } from './flags/train.ts';
import { printableLines } from './terminal.ts';

// Each action imports its command, so that help and a mistyped flag load no addon.

const modelOptions = (modelHelp: string): Option[] =>
  [
    new Option('--model <name|file>', modelHelp),
    new Option(
      '--weights <file>',
      "torchvision's, transformers' or Darknet's weights; to train a named model, also a backbone's, 'coco', 'imagenet' or 'none'",
    ),
    new Option('--names <file>', "other names for the model's classes, one a line"),
    new Option('--size <pixels>', 'the longer side of a resized image').argParser(count),
    new Option('--device <device>', 'where to run').choices(['auto', 'cpu', 'cuda']),
    new Option('--precision <precision>', 'auto may multiply in 16 bits').choices(['auto', 'f32']),
    new Option('--threads <count>', 'CPU threads (default: the usable cores)').argParser(count),
  ].map((option) => option.helpGroup('Model options:'));

const dataOptions = (): Option[] => [
  new Option('--data <path>', dataHelp).makeOptionMandatory().helpGroup('Data options:'),
  ...readingOptions({ classFolders: true }),
  new Option('--proposals <file>', "regions in Selective Search's place, as COCO results").helpGroup(
    'Data options:',
  ),
];

const filterOptions = (threshold: string, maxDetections: number): Option[] => [
  new Option('--threshold <score>', `keep scores above this (default: ${threshold})`).argParser(fraction),
  new Option(
    '--nms <iou>',
    'drop the lower of two boxes that overlap more (default: 0.5 in most models)',
  ).argParser(fraction),
  new Option('--max-detections <count>', `the most of an image (default: ${maxDetections})`).argParser(count),
];

export const program = new Command('det')
  .description('Train, evaluate and run object detectors.')
  .version(createRequire(import.meta.url)('../package.json').version)
  .configureOutput({ outputError: (message, write) => write(printableLines(message)) });

function command(name: string, description: string, options: Option[] = []): Command {
  return options.reduce(
    (added, option) => added.addOption(option),
    program.command(name).description(description),
  );
}

command('detect', 'find the objects in images', [
  ...modelOptions(`a checkpoint, a Darknet cfg or a model's name (default: ${defaultModels.detect})`),
  ...filterOptions("the checkpoint's own, or 0.5", 300),
  ...labelOptions(),
])
  .argument('<input...>', 'image files, and folders of them')
  .option('--out <folder>', 'draw the detections on copies of the images')
  .option('--json', 'print one line of JSON an image')
  .action(async (inputs, flags) => (await import('./commands/detect.ts')).run(inputs, flags));

const modelToTrain = `a model's name, a Darknet cfg, or a checkpoint to go on from (default: ${defaultModels.train})`;

command('train', 'train a detector on a data set', [
  ...dataOptions(),
  ...modelOptions(modelToTrain),
  ...trainOptions(),
]).action(async (flags) => (await import('./commands/train.ts')).run(flags));

command('lr-find', 'plot the loss against a rising learning rate', [
  ...dataOptions(),
  ...modelOptions(modelToTrain),
  ...rateFinderOptions(),
]).action(async (flags) => (await import('./commands/lr-find.ts')).run(flags));

const needModel = [...modelOptions('').map((option) => option.attributeName()), 'nms', 'rename', 'proposals'];

command('eval', 'score a detector, or a file of detections, on a data set', [
  ...dataOptions(),
  ...modelOptions("a checkpoint, a Darknet cfg or a model's name"),
  new Option('--detections <file>', "COCO results to score, in a model's place").conflicts(needModel),
  new Option('--split <name>', 'train, val, test or all (default: val)'),
  new Option('--metric <name>', 'how to score')
    .choices(['coco', 'voc', 'voc07', 'proposals'])
    .default('coco'),
  new Option(
    '--counts <list>',
    'with --metric proposals: how many to score (default: 100,300,1000,2000)',
  ).argParser((text) => text.split(',').map((part) => count(part))),
  new Option('--iou <iou>', "one IoU threshold, in the place of the metric's").argParser(fraction),
  ...filterOptions('0.05', 100),
])
  .option('--rename <model=data>', "the data set's name for a model's class; repeatable", namePairs)
  .option('--save-detections <file>', "write the detections as COCO results, with the label file's ids")
  .option('--out <folder>', 'write report.html there')
  .option('--json', 'print the figures as JSON')
  .action(async (flags) => (await import('./commands/eval.ts')).run(flags));

declareData(program);

command(
  'bench',
  'time a detector, and profile it by operation',
  modelOptions("a checkpoint, a Darknet cfg or a model's name"),
)
  .argument('[image]', 'the photo to detect in (default: noise)')
  .option('--runs <count>', 'how many times to detect', count, 20)
  .option('--threshold <score>', 'as for detect', fraction)
  .option('--json', 'print the figures as JSON')
  .action(async (image, flags) => (await import('./commands/bench.ts')).run(image, flags));

command('models', 'list the pretrained models and the architectures')
  .argument('[name]', "show one model, with its weights' addresses and checksums")
  .option('--json', 'print the list as JSON')
  .action(async (name, flags) => (await import('./commands/models.ts')).run(name, flags));

command('doctor', 'show what det runs on').action(async () => (await import('./commands/doctor.ts')).run());
