import { constants } from 'node:os';

/** SIGBREAK is Ctrl-Break, on Windows. */
const signals = ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGBREAK'] as const;
/** Node drops a signal whose listener goes before its turn, so the listeners stay from one file to the next. */
const lingerMs = 1000;

const cleanUps = new Set<() => void>();
let lingering: NodeJS.Timeout | undefined;

function cleanUpAll(): void {
  for (const cleanUp of [...cleanUps].reverse()) {
    try {
      cleanUp();
    } catch {
      // The others must still run, and the process must end as it was told to.
    }
  }
}

/**
 * This runs first and is then gone, so the program's own listeners decide as they would without it. signal-exit
 * does not serve: it overlooks a `once` listener that came before it, and would kill a program that means to stop gently.
 */
function onSignal(name: NodeJS.Signals): void {
  if (process.listenerCount(name) > 0) {
    setImmediate(() => (cleanUps.size > 0 ? listen() : undefined));
    return;
  }
  cleanUpAll();
  if (process.platform !== 'win32') process.kill(process.pid, name);
  // The first process of a container survives its own signal.
  process.exit(128 + constants.signals[name]);
}

function listen(): void {
  if (!process.listeners('exit').includes(cleanUpAll)) process.on('exit', cleanUpAll);
  for (const name of signals)
    if (!process.listeners(name).includes(onSignal)) process.prependOnceListener(name, onSignal);
}

function unlistenIfIdle(): void {
  if (cleanUps.size > 0) return;
  process.off('exit', cleanUpAll);
  for (const name of signals) process.off(name, onSignal);
}

/** Runs `task`. If the process exits meanwhile, or a signal such as Ctrl-C ends it, `cleanUp` runs first. */
export async function withCleanUpAtExit<Result>(
  cleanUp: () => void,
  task: () => Promise<Result>,
): Promise<Result> {
  cleanUps.add(cleanUp);
  listen();
  try {
    return await task();
  } finally {
    cleanUps.delete(cleanUp);
    clearTimeout(lingering);
    // Signals that wait are delivered between a timer and an immediate.
    lingering = setTimeout(() => setImmediate(unlistenIfIdle), lingerMs).unref();
  }
}
