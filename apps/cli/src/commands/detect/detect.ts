import { mkdir } from 'node:fs/promises';
import { type DetectVideoOptions, Tracker } from '@det/models';
import { announceDevice } from '../../device.ts';
import { detectOptionsOf } from '../../flags/detection.ts';
import { type ModelFlags, openModelOrDefault } from '../../open-model.ts';
import { note, reportFailure } from '../../terminal.ts';
import { formatCount } from '../../wording.ts';
import { drawingPaths } from './drawing-paths.ts';
import { detectImages } from './images.ts';
import { type LabelFlags, openLabels } from './labels.ts';
import { type Source, sourcesOf } from './sources.ts';
import { trackVideo } from './video.ts';

interface Flags extends ModelFlags, LabelFlags, DetectVideoOptions {
  json?: boolean;
}

type Job = Source & { drawing?: string };

async function planJobs(inputs: string[], { out, labels, live }: Flags): Promise<Job[]> {
  const lists: Source[][] = [];
  for (const input of inputs)
    await sourcesOf(input, out, !labels).then((list) => lists.push(list), reportFailure);
  const sources = lists.flat();
  if (labels && sources.some(({ kind }) => kind !== 'image')) {
    throw new Error(
      '--labels is for images. Save a frame a second with `ffmpeg -i VIDEO -vf fps=1 frames/%05d.jpg`.',
    );
  }
  if (live !== false && sources.slice(0, -1).some(({ kind }) => kind === 'stream')) {
    throw new Error(
      'A live source may never end, so it must be the last input. Run det once for each, or add --no-live.',
    );
  }
  if (!out) return sources;
  await mkdir(out, { recursive: true }).catch((cause: NodeJS.ErrnoException) => {
    throw new Error(`Cannot make the folder ${out} (${cause.code}). Choose another --out.`, { cause });
  });
  const drawings = drawingPaths(sources, out);
  return sources.map((source, at) => ({ ...source, drawing: drawings[at] }));
}

/** Images that follow each other are detected in together. Each video stands alone. */
function groupImages(jobs: readonly Job[]): Job[][] {
  const groups: Job[][] = [];
  for (const job of jobs) {
    const last = groups.at(-1);
    if (job.kind === 'image' && last?.[0].kind === 'image') last.push(job);
    else groups.push([job]);
  }
  return groups;
}

export async function run(inputs: string[], flags: Flags): Promise<void> {
  const { out, json, live, lowThreshold, lostSeconds } = flags;
  const options = detectOptionsOf(flags);
  const labels = await openLabels(flags);
  const detector = await openModelOrDefault(flags);
  // These check the options alone. A bad one would otherwise fail every input in turn.
  await detector.detect([], options);
  new Tracker({ threshold: flags.threshold ?? detector.threshold, lowThreshold });
  announceDevice(detector);

  let images = 0;
  for (const group of groupImages(await planJobs(inputs, flags))) {
    if (group[0].kind === 'image') {
      for await (const image of detectImages(detector, group, options, json)) {
        images++;
        labels?.images.push(image);
      }
    } else if (!(await trackVideo(detector, group[0], { ...options, live, lowThreshold, lostSeconds }, json)))
      break;
  }
  if (out && images > 0) note(`Drew ${formatCount(images, 'image')} in ${out}`);
  if (images > 0) await labels?.write(detector.classes);
}
