import { countDefaults, drawDefaults, trackDefaults } from '@det/models/defaults';
import { type Command, Option } from 'commander';
import { defaultModels } from '../default-models.ts';
import { addCommand, inGroup } from '../flags/command.ts';
import { classOptions, drawnParts, filterOptions, viewOptions } from '../flags/detection.ts';
import { forceOption } from '../flags/force.ts';
import { modelHelp, modelOptions } from '../flags/model.ts';
import { count, fraction, nonNegative, repeated } from '../flags/values.ts';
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

const countingOptions = (): Option[] =>
  inGroup('Counting options, for videos:', [
    new Option(
      '--line <[name=]x,y,x,y>',
      "count what crosses this line, in pixels; 'in' is downwards across one from left to right; repeatable",
    ).argParser(repeated),
    new Option('--zone <[name=]x,y,...>', 'count what is inside this polygon; repeatable').argParser(
      repeated,
    ),
    new Option(
      '--anchor <point>',
      `the point of a box that counts (default: ${countDefaults.anchor})`,
    ).choices(['centre', 'bottom']),
    new Option(
      '--margin <share>',
      `how far it must be past the border, as a share of the box (default: ${countDefaults.margin})`,
    ).argParser(nonNegative),
  ]);

const drawingOptions = (): Option[] =>
  inGroup('Drawing options, for --out:', [
    new Option('--blur', 'blur the objects, and draw nothing on them'),
    new Option('--hide <parts>', `leave out some of ${drawnParts.join(',')}`).argParser(repeated),
    new Option('--line-width <pixels>', "of boxes (default: by the picture's size)").argParser(count),
    new Option('--font-size <pixels>', "of captions (default: by the picture's size)").argParser(count),
    new Option('--colour-by <what>', 'what has its own colour (default: class, or in videos object)').choices(
      ['class', 'object'],
    ),
    new Option(
      '--trail-seconds <seconds>',
      `the length of a track's trail; 0 draws none (default: ${drawDefaults.trailSeconds})`,
    ).argParser(nonNegative),
  ]);

export function declareDetect(program: Command): void {
  addCommand(program, 'detect', 'find the objects in images, and track them in videos', [
    ...modelOptions(`${modelHelp} (default: ${defaultModels.detect})`),
    ...filterOptions(),
    ...classOptions(),
    ...videoOptions(),
    ...countingOptions(),
    ...drawingOptions(),
    ...viewOptions(),
    new Option('--labels <folder>', 'write the detections as labels, into a folder of their own'),
    new Option('--label-format <format>', 'the format of --labels (default: coco)').choices(writableFormats),
  ])
    .argument(
      '<input...>',
      "images, videos and folders of them; a camera, a stream's URL, or - for a video on stdin",
    )
    .option('--out <folder>', 'draw the detections on copies of the images and videos')
    .option(
      '--crops <folder>',
      'cut out each object, into a folder for each class; of a track, its best view',
    )
    .option('--crop-padding <share>', 'what a crop adds on each side of its box (default: 0)', nonNegative)
    .option('--csv <file>', 'write a table with one row for each detection')
    .addOption(forceOption())
    .option('--json', 'print a line of JSON for each image or frame, with boxes in upright pixels')
    .action(async (inputs, flags) => (await import('../commands/detect/detect.ts')).run(inputs, flags));
}
