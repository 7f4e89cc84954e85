import { serveDefaults as defaults } from '@det/server/defaults';
import { type Command, Option } from 'commander';
import { defaultModels } from '../default-models.ts';
import { addCommand, inGroup } from '../flags/command.ts';
import { classOptions, filterOptions, viewOptions } from '../flags/detection.ts';
import { modelHelp, modelOptions } from '../flags/model.ts';
import { count, integer, positive, repeated } from '../flags/values.ts';

const serverOptions = (): Option[] =>
  inGroup('Server options:', [
    new Option(
      '--host <address>',
      `where to listen; a container needs 0.0.0.0, every address (default: ${defaults.host})`,
    ),
    new Option('--port <number>', `0 takes a free one (default: ${defaults.port})`).argParser(integer),
    new Option(
      '--allow-host <name>',
      "another name to answer to, such as a reverse proxy's; repeatable",
    ).argParser(repeated),
    new Option('--allow-origin <origin>', 'another web page that may call the API; repeatable').argParser(
      repeated,
    ),
    new Option(
      '--max-megabytes <size>',
      `the largest upload (default: ${defaults.maxBytes / 1e6})`,
    ).argParser(positive),
    new Option(
      '--max-megapixels <size>',
      `the largest image (default: ${defaults.maxPixels / 1e6})`,
    ).argParser(positive),
    new Option(
      '--queue <count>',
      `the most requests at once; the next gets 503 (default: ${defaults.queue})`,
    ).argParser(count),
    new Option(
      '--queue-megabytes <size>',
      `the most that their uploads hold together (default: ${defaults.queueBytes / 1e6})`,
    ).argParser(positive),
    new Option(
      '--upload-seconds <time>',
      `the time that an upload may take (default: ${defaults.uploadSeconds})`,
    ).argParser(positive),
    new Option(
      '--stall-seconds <time>',
      `/health fails when no image is finished in this time (default: ${defaults.stallSeconds})`,
    ).argParser(positive),
    new Option(
      '--stop-seconds <time>',
      `the time that requests get after a signal (default: ${defaults.stopSeconds})`,
    ).argParser(positive),
  ]);

export function declareServe(program: Command): void {
  addCommand(program, 'serve', 'serve a detector over HTTP, with a page to try it on', [
    ...modelOptions(`${modelHelp} (default: ${defaultModels.detect})`),
    ...filterOptions(),
    ...classOptions(),
    ...viewOptions(),
    ...serverOptions(),
  ]).action(async (flags) => (await import('../commands/serve.ts')).run(flags));
}
