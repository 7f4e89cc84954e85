import { resolveTarget } from '@det/core';
import { describeFlaws, lookAhead } from '@det/core/internal';
import { type DetectionResult, type DetectOptions, type Detector, drawDetections } from '@det/models';
import type { DetectedImage } from '@det/train';
import { print, reportFailure, warn } from '../../terminal.ts';
import { formatCount } from '../../wording.ts';
import type { Outputs } from './outputs.ts';
import type { Job } from './plan.ts';

async function printResult(source: string, { detections }: DetectionResult): Promise<void> {
  await print(`${source}: ${formatCount(detections.length, 'object')}`);
  for (const { label, score, box } of detections) {
    const [x1, y1, x2, y2] = [box.x1, box.y1, box.x2, box.y2].map(Math.round);
    await print(`  ${score.toFixed(2)}  ${label}  (${x1}, ${y1}) to (${x2}, ${y2})`);
  }
}

/** A damaged image keeps its result, but fails the command. */
function reportDoubts(source: string, { damaged, pages, truncated, detections }: DetectionResult): void {
  for (const flaw of describeFlaws({ damaged })) reportFailure(`${source}: ${flaw}`);
  for (const flaw of describeFlaws({ pages })) warn(`${source}: ${flaw}`);
  if (truncated)
    warn(`${source} has more objects than the ${detections.length} listed. Raise --max-detections.`);
}

/** Detects in each image, draws it if it has a `drawing`, and prints it. Yields those that did not fail. */
export async function* detectImages(
  detector: Detector,
  images: readonly Job[],
  options: DetectOptions,
  { json, style: { trailSeconds, ...style } = {}, cropper, addRows }: Outputs = {},
): AsyncGenerator<DetectedImage> {
  // More than the detector decodes ahead. Detecting and drawing each bound the pixels that they hold.
  const imagesInFlight = 4 + Math.ceil(resolveTarget(detector.engine).threads / 4);
  const outcomes = lookAhead(images, imagesInFlight, async (image) => {
    const { file, bytes, drawing } = image;
    // Before any wait, so that the crops' names follow the inputs' order.
    const crop = cropper?.(image);
    const result = await detector.detect(bytes ?? file, options);
    if (drawing) await drawDetections(bytes ?? file, result.detections, { ...style, file: drawing });
    await crop?.(bytes ?? file, result.detections);
    return { source: file, ...result };
  });
  for await (const outcome of outcomes) {
    if (outcome.status === 'rejected') {
      reportFailure(outcome.reason);
      continue;
    }
    await (json ? print(JSON.stringify(outcome.value)) : printResult(outcome.value.source, outcome.value));
    await addRows?.(outcome.value);
    const { source, truncated, ...result } = outcome.value;
    // A line of JSON says so itself, which is enough for a limit that the user chose.
    const isExpected = json && options.maxDetections !== undefined;
    reportDoubts(source, { ...result, truncated: isExpected ? undefined : truncated });
    yield outcome.value;
  }
}
