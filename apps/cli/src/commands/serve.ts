import { once } from 'node:events';
import type { DetectOptions } from '@det/models';
import { isKnownName } from '@det/models/internal';
import { type ServeOptions, serve } from '@det/server';
import { announceDevice } from '../device.ts';
import { type ClassFlags, detectOptionsOf, withClassFilter } from '../flags/detection.ts';
import { type ModelFlags, openModelOrDefault } from '../open-model.ts';
import { abortOnSignals } from '../signals.ts';
import { describeFailure, note, print, warn } from '../terminal.ts';

interface Flags
  extends ModelFlags,
    ClassFlags,
    DetectOptions,
    Pick<ServeOptions, 'host' | 'port' | 'queue' | 'uploadSeconds' | 'stallSeconds' | 'stopSeconds'> {
  allowHost?: string[];
  allowOrigin?: string[];
  maxMegabytes?: number;
  maxMegapixels?: number;
  queueMegabytes?: number;
}

const millions = (count: number | undefined): number | undefined => count && Math.round(1e6 * count);

export async function run(flags: Flags): Promise<void> {
  const { host, port, queue, uploadSeconds, stallSeconds, stopSeconds } = flags;
  const detect = detectOptionsOf(await withClassFilter(flags));
  const detector = await openModelOrDefault(flags);
  announceDevice(detector);
  const server = await serve(detector, {
    ...{ host, port, queue, uploadSeconds, stallSeconds, stopSeconds },
    detect,
    modelFile: flags.weights ?? (flags.model && !isKnownName(flags.model) ? flags.model : undefined),
    allowHosts: flags.allowHost,
    allowOrigins: flags.allowOrigin,
    maxBytes: millions(flags.maxMegabytes),
    maxPixels: millions(flags.maxMegapixels),
    queueBytes: millions(flags.queueMegabytes),
    onError: (error) => warn(`a request failed: ${describeFailure(error)}`),
  });
  const controller = new AbortController();
  const stopping = once(controller.signal, 'abort');
  abortOnSignals(controller);
  if (!server.isLoopback) warn('other machines can use this server, and it asks for no password.');
  await print(`Serving ${detector.name} at ${server.url}`);
  note(`Open it in a browser, or run: curl --data-binary @photo.jpg ${server.url}/detect`);
  await stopping;
  note('Stopping once the accepted requests are answered.');
  await server.close();
}
