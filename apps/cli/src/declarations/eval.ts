import { choices, evaluateDefaults as defaults } from '@det/train/defaults';
import { type Command, Option } from 'commander';
import { addCommand } from '../flags/command.ts';
import { filterOptions, viewOptions } from '../flags/detection.ts';
import { forceOption } from '../flags/force.ts';
import { modelOptions } from '../flags/model.ts';
import { reportPhotosOption } from '../flags/report.ts';
import { count, fraction, listOf, namePairs } from '../flags/values.ts';
import { dataOptions } from './data.ts';

const needModel = [
  ...[...modelOptions(), ...viewOptions()].map((option) => option.attributeName()),
  ...['nms', 'rename', 'class', 'proposals'],
];

export function declareEval(program: Command): void {
  addCommand(program, 'eval', 'score a detector, or a file of detections, on a data set', [
    ...dataOptions(),
    ...modelOptions(),
    new Option(
      '--detections <file>',
      "COCO results to score in a model's place; by default with no --threshold, and the metric's --max-detections for each class",
    ).conflicts(needModel),
    new Option(
      '--split <name>',
      `train, val, test or all (default: ${defaults.split}, or all for --detections on data without one)`,
    ),
    new Option('--metric <name>', 'how to score')
      .choices([...choices.metric, 'proposals'])
      .default(defaults.metric),
    new Option(
      '--counts <list>',
      `with --metric proposals: how many to score (default: ${defaults.counts})`,
    ).argParser(listOf(count)),
    new Option('--iou <iou>', "one IoU threshold, in the place of the metric's").argParser(fraction),
    new Option(
      '--oks-sigmas <list>',
      "the OKS constant of all keypoints, or of each (default: COCO's for people, else 0.05)",
    ).argParser(listOf(fraction)),
    ...filterOptions(String(defaults.threshold), defaults.maxDetections),
    ...viewOptions(),
  ])
    .option('--rename <model=data>', "the data set's name for a model's class; repeatable", namePairs)
    .option('--save-detections <file>', "write the detections as COCO results, with the label file's ids")
    .option('--out <folder>', 'write report.html there')
    .addOption(reportPhotosOption())
    .addOption(forceOption())
    .option('--json', 'print { box, mask?, keypoints?, interval, classes } as JSON, in fractions')
    .action(async (flags) => (await import('../commands/eval/eval.ts')).run(flags));
}
