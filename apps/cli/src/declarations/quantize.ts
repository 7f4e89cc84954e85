import { quantizeDefaults as defaults, evaluateDefaults } from '@det/train/defaults';
import type { Command } from 'commander';
import { addCommand } from '../flags/command.ts';
import { forceOption } from '../flags/force.ts';
import { modelOptions } from '../flags/model.ts';
import { count, fraction, namePairs } from '../flags/values.ts';
import { dataOptions } from './data.ts';

export function declareQuantize(program: Command): void {
  addCommand(program, 'quantize', 'write a detector in 8 bits, and check its accuracy', [
    ...dataOptions(),
    ...modelOptions("a checkpoint, an Ultralytics .pt, a Darknet cfg or a pretrained model's name").filter(
      ({ long }) => long !== '--device' && long !== '--precision',
    ),
  ])
    .requiredOption('--out <file>', 'the .safetensors file to write')
    .option(
      '--max-loss <ap>',
      `fail if more AP is lost; 0.01 is one point (default: ${defaults.maxLoss.labels}, and ${defaults.maxLoss.detections} without labels)`,
      fraction,
    )
    .option('--photos <count>', `how many to calibrate on (default: ${defaults.photos})`, count)
    .option('--split <name>', `the split to score on (default: ${evaluateDefaults.split})`)
    .option('--rename <model=data>', "the data set's name for a model's class; repeatable", namePairs)
    .addOption(forceOption())
    .option('--json', 'print the result as JSON')
    .action(async (flags) => (await import('../commands/quantize.ts')).run(flags));
}
