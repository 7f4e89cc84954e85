import { constants } from 'node:os';

/** What a shell reports for a process that the signal ended. */
export const exitCodeOf = (name: NodeJS.Signals): number => 128 + constants.signals[name];

/** Package runners pass on a Ctrl-C that the terminal has already sent. Only a later one kills. */
const repeatedSignalMs = 1000;

/** The system repeats the others by itself, which must not cut a save short. */
const killingSignals = ['SIGINT', 'SIGTERM'] as const;

/** Makes these signals abort `controller`, with the signal's name as the reason. It returns what undoes that. */
export function abortOnSignals(
  controller: AbortController,
  names: readonly NodeJS.Signals[] = killingSignals,
): () => void {
  const unlisten = (from: readonly NodeJS.Signals[]): void => {
    for (const name of from) process.off(name, abort);
  };
  function abort(name: NodeJS.Signals): void {
    controller.abort(name);
    setTimeout(unlisten, repeatedSignalMs, killingSignals).unref();
  }
  for (const name of names) process.on(name, abort);
  return () => unlisten(names);
}
