import { mkdir, stat } from 'node:fs/promises';
import { basename, relative } from 'node:path';
import { listImages, resolveTarget } from '@det/core';
import { type DetectionResult, type DetectOptions, drawDetections, isUnusedSlot } from '@det/models';
import type { DetectedImage, WritableFormat } from '@det/train';
import { defaultModels } from '../default-models.ts';
import { drawingPaths, liesIn, type Source } from '../drawing-paths.ts';
import { lookAhead } from '../look-ahead.ts';
import { type ModelFlags, openModel } from '../open-model.ts';
import { note, print, reportFailure, warn } from '../terminal.ts';
import { formatCount } from '../wording.ts';

interface Flags extends ModelFlags, DetectOptions {
  out?: string;
  json?: boolean;
  labels?: string;
  labelFormat?: WritableFormat;
}

async function sourcesOf(input: string, out: string | undefined): Promise<Source[]> {
  // A missing file is reported in its turn, like any other bad image.
  const found = await stat(input).catch(() => undefined);
  if (!found?.isDirectory()) return [{ file: input, name: basename(input) }];
  // A subfolder that takes the drawings holds those of the last run.
  const skipped = out && liesIn(out, input) && !liesIn(input, out) ? out : undefined;
  const files = (await listImages(input)).filter((file) => !(skipped && liesIn(file, skipped)));
  if (files.length === 0) throw new Error(`There are no images in ${input}.`);
  return files.map((file) => ({ file, name: relative(input, file) }));
}

async function printResult(source: string, { detections }: DetectionResult): Promise<void> {
  await print(`${source}: ${formatCount(detections.length, 'object')}`);
  for (const { label, score, box } of detections) {
    const [x1, y1, x2, y2] = [box.x1, box.y1, box.x2, box.y2].map(Math.round);
    await print(`  ${score.toFixed(2)}  ${label}  (${x1}, ${y1}) to (${x2}, ${y2})`);
  }
}

/** Refuses what would lose the labels, before any image is read. Only this path pays for loading @det/train. */
async function openLabels({ labels, labelFormat, out }: Flags) {
  if (labelFormat && !labels) throw new Error('--label-format needs --labels, the folder for the labels.');
  if (!labels) return undefined;
  if (out && liesIn(out, labels))
    throw new Error('The labels need a folder of their own. Choose another --out.');
  const { checkNewFolder, writeDetections } = await import('@det/train');
  await checkNewFolder(labels);
  const images: DetectedImage[] = [];
  async function write(slots: readonly string[]): Promise<void> {
    const classes = slots.filter((name) => !isUnusedSlot(name));
    const classIds = new Map(classes.map((name, classId) => [name, classId]));
    const renumbered = images.map((image) => ({
      ...image,
      detections: image.detections.flatMap((found) => {
        const classId = classIds.get(slots[found.classId]);
        return classId === undefined ? [] : { ...found, classId };
      }),
    }));
    const losses = await writeDetections(renumbered, classes, labels as string, {
      format: labelFormat ?? 'coco',
    });
    for (const loss of losses) warn(loss);
    note(`Wrote labels for ${formatCount(images.length, 'image')} in ${labels}`);
  }
  return { images, write };
}

export async function run(inputs: string[], flags: Flags): Promise<void> {
  const { out, json, threshold, nms, maxDetections } = flags;
  const options = { threshold, nms, maxDetections };
  const labels = await openLabels(flags);
  // Weights or names alone are meant for some model of the user's, which a default must not stand in for.
  const isOwn = flags.model ?? flags.weights ?? flags.names;
  const detector = await openModel(isOwn === undefined ? { ...flags, model: defaultModels.detect } : flags);
  // With no image, this checks the options alone. A bad one would otherwise fail every image in turn.
  await detector.detect([], options);

  const lists: Source[][] = [];
  for (const input of inputs) await sourcesOf(input, out).then((list) => lists.push(list), reportFailure);
  const sources = lists.flat();
  if (out) {
    await mkdir(out, { recursive: true }).catch((cause: NodeJS.ErrnoException) => {
      throw new Error(`Cannot make the folder ${out} (${cause.code}). Choose another --out.`, { cause });
    });
  }
  const drawings = out ? drawingPaths(sources, out) : [];

  // More than the detector decodes ahead, and few enough that the full-size drawings fit in memory.
  const imagesInFlight = 4 + Math.ceil(resolveTarget(detector.engine).threads / 4);
  const outcomes = lookAhead(sources.entries(), imagesInFlight, async ([index, { file }]) => {
    const result = await detector.detect(file, options);
    if (out) await drawDetections(file, result.detections, drawings[index]);
    return { source: file, ...result };
  });
  let done = 0;
  for await (const outcome of outcomes) {
    if (outcome.status === 'rejected') {
      reportFailure(outcome.reason);
      continue;
    }
    done++;
    labels?.images.push(outcome.value);
    await (json ? print(JSON.stringify(outcome.value)) : printResult(outcome.value.source, outcome.value));
  }
  if (out && done > 0) note(`Drew ${formatCount(done, 'image')} in ${out}`);
  if (done > 0) await labels?.write(detector.classes);
}
