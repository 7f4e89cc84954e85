import { trackDefaults } from '@det/models/defaults';
import { type Command, Option } from 'commander';
import { defaultModels } from '../default-models.ts';
import { addCommand, inGroup } from '../flags/command.ts';
import { classOptions, filterOptions, viewOptions } from '../flags/detection.ts';
import { forceOption } from '../flags/force.ts';
import { modelHelp, modelOptions } from '../flags/model.ts';
import { fraction, nonNegative } from '../flags/values.ts';
import { writableFormats } from './data.ts';

const videoOptions = (): Option[] =>
  inGroup('Video options:', [
    new Option('--live', 'skip frames to keep up (default: for cameras, URLs and pipes)'),
    new Option('--no-live', 'detect in every frame'),
    new Option(
      '--low-threshold <score>',
      `keep scores above this where they continue a track (default: ${trackDefaults.lowThreshold}, or half the threshold if less)`,
    ).argParser(fraction),
    new Option(
      '--lost-seconds <seconds>',
      `how long a hidden object keeps its id (default: ${trackDefaults.lostSeconds})`,
    ).argParser(nonNegative),
  ]);

export function declareDetect(program: Command): void {
  addCommand(program, 'detect', 'find the objects in images, and track them in videos', [
    ...modelOptions(`${modelHelp} (default: ${defaultModels.detect})`),
    ...filterOptions(),
    ...classOptions(),
    ...videoOptions(),
    ...viewOptions(),
    new Option('--labels <folder>', 'write the detections as labels, into a folder of their own'),
    new Option('--label-format <format>', 'the format of --labels (default: coco)').choices(writableFormats),
  ])
    .argument(
      '<input...>',
      "images, videos and folders of them; a camera, a stream's URL, or - for a video on stdin",
    )
    .option('--out <folder>', 'draw the detections on copies of the images and videos')
    .addOption(forceOption())
    .option('--json', 'print one line of JSON an image or a frame')
    .action(async (inputs, flags) => (await import('../commands/detect/detect.ts')).run(inputs, flags));
}
