import { choices, trainDefaults as defaults } from '@det/train/defaults';
import { type Command, Option } from 'commander';
import { defaultModels } from '../default-models.ts';
import { augmentationOptions } from '../flags/augmentation.ts';
import { addCommand, inGroup } from '../flags/command.ts';
import { forceOption } from '../flags/force.ts';
import { modelOptions } from '../flags/model.ts';
import { belowOne, count, integer, nonNegative, positive } from '../flags/values.ts';
import { dataOptions } from './data.ts';

/** What one step does, in `train` and in `lr-find`. */
const stepOptions = (): Option[] => [
  ...inGroup('Architecture options:', [
    new Option('--tree <file>', "YOLO9000's hierarchy of classes, as a Darknet .tree"),
  ]),
  ...inGroup('Data options:', [
    new Option('--image-labelled <folder>', 'class folders of images without boxes, for YOLO9000'),
    new Option('--skip-unreadable', 'leave out images that are missing or cut short, and name them'),
  ]),
  ...inGroup('Step options:', [
    new Option('--batch <count>', `images a batch, on each rank (default: ${defaults.batch})`).argParser(
      count,
    ),
    new Option('--accumulate <count>', `batches a step (default: ${defaults.accumulate})`).argParser(count),
    new Option('--sync-norm', "under mpirun or srun, take batch norm's statistics from all ranks"),
    new Option('--optimiser <name>', `by default the model's own, or ${defaults.optimiser}`).choices(
      choices.optimiser,
    ),
    new Option('--weight-decay <rate>', 'the pull of the weights towards 0').argParser(nonNegative),
    new Option(
      '--clip <norm>',
      `the gradients' greatest norm; 0 for none (default: ${defaults.clip})`,
    ).argParser(nonNegative),
    new Option('--seed <integer>', `decides every random choice (default: ${defaults.seed})`).argParser(
      integer,
    ),
  ]),
  ...augmentationOptions(),
];

/** `det train`'s flags, besides those of every command with a model and a data set. */
const trainOptions = (): Option[] => [
  new Option('--out <folder>', 'where the checkpoints, metrics and report go').makeOptionMandatory(),
  new Option('--resume', 'go on with the run in --out'),
  new Option(
    '--epochs <count>',
    `passes over the training images (default: ${defaults.epochs}, or enough for ${defaults.leastSteps} steps)`,
  ).argParser(count),
  new Option('--minutes <minutes>', 'train for this long').argParser(positive).conflicts('epochs'),
  new Option(
    '--schedule <name>',
    `how the rate moves; by default the model's own, or ${defaults.schedule}`,
  ).choices(choices.schedule),
  new Option('--learning-rate <rate>', "the schedule's peak").argParser(positive),
  new Option('--ema <decay>', 'keep a moving average of the weights, such as 0.999').argParser(belowOne),
  new Option('--patience <count>', 'stop after this many validations without a higher AP').argParser(count),
  new Option(
    '--validate-every <epochs>',
    `epochs between validations (default: ${defaults.validateEvery})`,
  ).argParser(count),
  new Option('--validation-images <count>', 'validate on a fixed sample of the images').argParser(count),
  new Option('--train-on-all', 'train on the val and test images too, which leaves no AP to measure'),
  new Option(
    '--keep-classes [names...]',
    'keep the classes of a trained --model that the data lacks, by having it label them first (default: all)',
  ),
  new Option('--json', 'print each event as a line of JSON'),
  ...stepOptions(),
];

/** `det lr-find`'s, likewise. */
const rateFinderOptions = (): Option[] => [
  new Option('--out <file>', 'where the plot goes').default('lr-find.svg'),
  new Option('--steps <count>', `how many rates to try (default: ${defaults.steps})`).argParser(count),
  new Option('--from <rate>', "the first rate (default: a thousandth of train's default)").argParser(
    positive,
  ),
  new Option('--to <rate>', "the last rate (default: a thousand times train's default)").argParser(positive),
  new Option('--json', 'print the rates and losses as JSON'),
  forceOption(),
  ...stepOptions(),
];

const modelToTrain = `a model's name, a Darknet cfg, or a checkpoint or Ultralytics .pt to go on from (default: ${defaultModels.train})`;

/** Adds `det train` and `det lr-find`. */
export function declareTrain(program: Command): void {
  addCommand(program, 'train', 'train a detector on a data set', [
    ...dataOptions(),
    ...modelOptions(modelToTrain),
    ...trainOptions(),
  ]).action(async (flags) => (await import('../commands/train/train.ts')).run(flags));

  addCommand(program, 'lr-find', 'plot the loss against a rising learning rate', [
    ...dataOptions(),
    ...modelOptions(modelToTrain),
    ...rateFinderOptions(),
  ]).action(async (flags) => (await import('../commands/train/lr-find.ts')).run(flags));
}
