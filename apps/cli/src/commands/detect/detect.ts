import { type DetectVideoOptions, Tracker } from '@det/models';
import { describeVideoSource } from '@det/models/internal';
import { announceDevice } from '../../device.ts';
import { type ClassFlags, detectOptionsOf, withClassFilter } from '../../flags/detection.ts';
import { openModelOrDefault } from '../../open-model.ts';
import { note, reportFailure, stdoutLost } from '../../terminal.ts';
import { formatCount } from '../../wording.ts';
import { type CountingFlags, countingOf } from './counting.ts';
import { type CropFlags, checkCropFlags, openCrops } from './crops.ts';
import { detectImages } from './images.ts';
import { type LabelFlags, openLabels } from './labels.ts';
import type { Outputs } from './outputs.ts';
import { groupJobs, planSources } from './plan.ts';
import { type StyleFlags, styleOf } from './style.ts';
import { openTable, type TableFlags } from './table.ts';
import { trackVideo } from './video.ts';

type Flags = ClassFlags &
  LabelFlags &
  CropFlags &
  TableFlags &
  StyleFlags &
  CountingFlags &
  DetectVideoOptions & { json?: boolean };

/** Leaves an earlier table and earlier crops in place. Its cause has been reported. */
class Abandoned extends Error {}

export async function run(inputs: string[], given: Flags): Promise<void> {
  const flags = await withClassFilter(given);
  const { out, crops, csv, json, live, lowThreshold, lostSeconds } = flags;
  // This takes the place of the command line, where every user of the computer could read a camera's password.
  if (inputs.some((input) => describeVideoSource(input).kind === 'url')) process.title = 'det detect';
  const style = styleOf(flags);
  const counting = countingOf(flags);
  await checkCropFlags(inputs, flags);
  const labels = await openLabels(inputs, flags);
  // An object that pre-labels lack would be trained on as background, and one that is not blurred would show.
  const options = detectOptionsOf(labels || style.blur ? { maxDetections: Infinity, ...flags } : flags);
  // With no file to finish, the work is for stdout's reader alone.
  if (!out && !labels && !crops && !csv) stdoutLost.addEventListener('abort', () => process.exit());
  const { sources, failures } = await planSources(inputs, flags);
  if (counting && sources.length > 0 && sources.every(({ kind }) => kind === 'image'))
    throw new Error('--line and --zone count tracked objects, so they need a video among the inputs.');
  const withTable = await openTable(sources, flags);
  const withCrops = await openCrops(inputs, sources, flags);
  const detector = await openModelOrDefault(flags);
  // These check the options alone. A bad one would otherwise fail every input in turn.
  await detector.detect([], options);
  new Tracker({ threshold: flags.threshold ?? detector.threshold, lowThreshold });
  announceDevice(detector);
  failures.forEach(reportFailure);

  async function detectAll(outputs: Outputs): Promise<void> {
    const tracking = { ...options, ...counting, live, lowThreshold, lostSeconds };
    let images = 0;
    let frames = 0;
    let isAbandoned = false;
    for (const group of groupJobs(sources, out)) {
      if (group[0].kind === 'image') {
        for await (const image of detectImages(detector, group, options, outputs)) {
          images++;
          labels?.images.push(image);
        }
        continue;
      }
      const video = await trackVideo(detector, group[0], tracking, outputs);
      frames += video.frames;
      isAbandoned = video.interruption === 'abandoned';
      if (video.interruption) break;
    }
    if (out && images > 0) note(`Drew ${formatCount(images, 'image')} in ${out}`);
    if (images > 0) await labels?.write(detector);
    if (isAbandoned || images + frames === 0) throw new Abandoned();
  }

  try {
    const { names, skeleton } = detector.keypoints ?? {};
    const outputs = { json, style: { ...style, skeleton } };
    await withTable((addRows) => withCrops((cropper) => detectAll({ ...outputs, cropper, addRows })), names);
  } catch (error) {
    if (!(error instanceof Abandoned)) throw error;
  }
}
