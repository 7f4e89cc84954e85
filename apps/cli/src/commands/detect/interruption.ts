import { abortOnSignals } from '../../signals.ts';
import { stdoutLost } from '../../terminal.ts';

/**
 * Runs `task` with a signal that aborts at what would otherwise end the process on the spot, with the name of the
 * POSIX signal as its reason. With `needsReader`, a closed stdout counts too.
 */
export async function withInterruption<Result>(
  needsReader: boolean,
  task: (signal: AbortSignal) => Promise<Result>,
): Promise<Result> {
  const controller = new AbortController();
  const unlisten = abortOnSignals(controller, ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGBREAK']);
  try {
    return await task(needsReader ? AbortSignal.any([controller.signal, stdoutLost]) : controller.signal);
  } finally {
    if (!controller.signal.aborted) unlisten();
  }
}
