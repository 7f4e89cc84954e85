import type { Command, Option } from 'commander';
import { namePairs, repeated } from './values.ts';

const takesOneValue = ({ required, optional, variadic, parseArg }: Option): boolean =>
  (required || optional) && !variadic && ![repeated, namePairs].some((parser) => parser === parseArg);

/** Makes a second use of a flag with one value an error, in `command` and those under it. Commander keeps the last. */
export function refuseSecondValues(command: Command): void {
  for (const option of command.options.filter(takesOneValue)) {
    let uses = 0;
    command.on(`option:${option.name()}`, () => {
      if (++uses > 1)
        command.error(`error: ${option.long} is given twice, but takes one value. Keep one of them.`);
    });
  }
  command.commands.forEach(refuseSecondValues);
}
