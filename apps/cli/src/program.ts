import { createRequire } from 'node:module';
import { Command } from 'commander';
import { declareCompare } from './declarations/compare.ts';
import { declareData } from './declarations/data.ts';
import { declareDetect } from './declarations/detect.ts';
import { declareEval } from './declarations/eval.ts';
import { declareExport } from './declarations/export.ts';
import { declareQuantize } from './declarations/quantize.ts';
import { declareServe } from './declarations/serve.ts';
import { declareTrain } from './declarations/train.ts';
import { addCommand } from './flags/command.ts';
import { modelOptions } from './flags/model.ts';
import { refuseSecondValues } from './flags/single-values.ts';
import { count, fraction } from './flags/values.ts';
import { printableLines } from './terminal.ts';

// Each action imports its command, so that help and a mistyped flag load no addon.

export const program = new Command('det')
  .description('Train, evaluate and run object detectors.')
  .version(createRequire(import.meta.url)('../package.json').version)
  .configureOutput({ outputError: (message, write) => write(printableLines(message)) });

declareDetect(program);
declareTrain(program);
declareEval(program);
declareCompare(program);
declareQuantize(program);
declareExport(program);
declareData(program);
declareServe(program);

addCommand(program, 'bench', 'time a detector, and profile it by operation', modelOptions())
  .argument('[image]', 'the photo to detect in (default: noise)')
  .option('--runs <count>', 'how many times to detect', count, 20)
  .option('--threshold <score>', 'as for detect', fraction)
  .option('--json', 'print the figures as JSON')
  .action(async (image, flags) => (await import('./commands/bench.ts')).run(image, flags));

addCommand(program, 'models', 'list the pretrained models and the architectures, or describe a checkpoint')
  .argument('[name|file]', "a checkpoint, or one model to show with its weights' addresses and checksums")
  .option('--json', 'print the same as JSON')
  .action(async (name, flags) => (await import('./commands/models/models.ts')).run(name, flags));

addCommand(program, 'doctor', 'show what det runs on').action(async () =>
  (await import('./commands/doctor.ts')).run(),
);

refuseSecondValues(program);
