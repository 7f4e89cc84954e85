import { type DetectVideoOptions, Tracker } from '@det/models';
import { describeVideoSource } from '@det/models/internal';
import { announceDevice } from '../../device.ts';
import { type ClassFlags, detectOptionsOf, withClassFilter } from '../../flags/detection.ts';
import { type ModelFlags, openModelOrDefault } from '../../open-model.ts';
import { note, reportFailure, stdoutLost } from '../../terminal.ts';
import { formatCount } from '../../wording.ts';
import { detectImages } from './images.ts';
import { type LabelFlags, openLabels } from './labels.ts';
import { groupJobs, planSources } from './plan.ts';
import { trackVideo } from './video.ts';

interface Flags extends ModelFlags, ClassFlags, LabelFlags, DetectVideoOptions {
  json?: boolean;
}

export async function run(inputs: string[], given: Flags): Promise<void> {
  const flags = await withClassFilter(given);
  const { out, json, live, lowThreshold, lostSeconds } = flags;
  // This takes the place of the command line, where every user of the computer could read a camera's password.
  if (inputs.some((input) => describeVideoSource(input).kind === 'url')) process.title = 'det detect';
  const labels = await openLabels(inputs, flags);
  // An object that pre-labels lack would be trained on as background.
  const options = detectOptionsOf(labels ? { maxDetections: Infinity, ...flags } : flags);
  // With no file to finish, the work is for stdout's reader alone.
  if (!out && !labels) stdoutLost.addEventListener('abort', () => process.exit());
  const { sources, failures } = await planSources(inputs, flags);
  const detector = await openModelOrDefault(flags);
  // These check the options alone. A bad one would otherwise fail every input in turn.
  await detector.detect([], options);
  new Tracker({ threshold: flags.threshold ?? detector.threshold, lowThreshold });
  announceDevice(detector);
  failures.forEach(reportFailure);

  let images = 0;
  for (const group of groupJobs(sources, out)) {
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
