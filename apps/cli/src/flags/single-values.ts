import type { EventEmitter } from 'node:events';
import type { Command, Option } from 'commander';
import { namePairs, repeated } from './values.ts';

const takesOneValue = ({ required, optional, variadic, parseArg }: Option): boolean =>
  (required || optional) && !variadic && ![repeated, namePairs].some((parser) => parser === parseArg);

/** Makes a second use of a flag with one value an error, in `command` and those under it. Commander keeps the last. */
export function refuseSecondValues(command: Command): void {
  for (const option of command.options.filter(takesOneValue)) {
    // A command is an emitter, and its own listener stores the value.
    (command as unknown as EventEmitter).prependListener(`option:${option.name()}`, () => {
      if (command.getOptionValueSource(option.attributeName()) === 'cli')
        command.error(`error: ${option.long} is given twice, but takes one value. Keep one of them.`);
    });
  }
  command.commands.forEach(refuseSecondValues);
}
