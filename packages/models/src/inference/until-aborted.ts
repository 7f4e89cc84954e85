import { setMaxListeners } from 'node:events';

/** Settles as `work` does, or rejects with the signal's reason as soon as that aborts. */
export function untilAborted<Result>(work: Promise<Result>, signal?: AbortSignal): Promise<Result> {
  if (!signal) return work;
  // Any number of calls may share a signal, and Node takes more than ten listeners for a leak.
  setMaxListeners(0, signal);
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason);
    signal.addEventListener('abort', abort);
    work.finally(() => signal.removeEventListener('abort', abort)).then(resolve, reject);
  });
}
