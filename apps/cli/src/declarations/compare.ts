import { evaluateDefaults } from '@det/train/defaults';
import { type Command, Option } from 'commander';
import { addCommand, inGroup } from '../flags/command.ts';
import { forceOption } from '../flags/force.ts';
import { modelOptions } from '../flags/model.ts';
import { namePairs } from '../flags/values.ts';
import { dataOptions } from './data.ts';

const engineFlags = ['device', 'precision', 'threads'];

/** The flags with which the runs are scored anew. */
const scoringOptions = (): Option[] =>
  inGroup('To score every run on one split, which tells smaller differences from noise:', [
    ...dataOptions().map((option) => option.makeOptionMandatory(false)),
    new Option('--split <name>', `train, val, test or all (default: ${evaluateDefaults.split})`),
    new Option('--rename <model=data>', "the data set's name for a model's class; repeatable").argParser(
      namePairs,
    ),
    ...modelOptions().filter((option) => engineFlags.includes(option.name())),
  ]);

export function declareCompare(program: Command): void {
  addCommand(program, 'compare', 'set training runs side by side, and tell real differences from noise', [
    new Option('--out <file>', 'where the page with the curves goes').default('compare.html'),
    new Option('--json', 'print the comparison as JSON'),
    forceOption(),
    ...scoringOptions(),
  ])
    .argument('<runs...>', 'the --out folders of det train; the first is the baseline')
    .action(async (runs, flags) => (await import('../commands/compare.ts')).run(runs, flags));
}
