import type { DetectOptions, Detector } from '@det/models';
import { isUnusedSlot } from '@det/models/internal';
import type { DetectedImage, WritableFormat } from '@det/train';
import { detectOptionsOf } from '../../flags/detection.ts';
import type { ForceFlag } from '../../flags/force.ts';
import type { ModelFlags } from '../../open-model.ts';
import { openOutputFolder } from '../../output-folder.ts';
import { liesIn } from '../../real-path.ts';
import { note, warn } from '../../terminal.ts';
import { formatCount } from '../../wording.ts';

export interface LabelFlags extends ForceFlag {
  out?: string;
  labels?: string;
  labelFormat?: WritableFormat;
}

/** Refuses what would lose the labels, before any image is read. Only this path pays for loading @det/train. */
export async function openLabels(inputs: string[], flags: LabelFlags & ModelFlags & DetectOptions) {
  const { labels, labelFormat, out, force, model, weights, names, size, config } = flags;
  if (labelFormat && !labels) throw new Error('--label-format needs --labels, the folder for the labels.');
  if (!labels) return undefined;
  if (out && liesIn(out, labels))
    throw new Error('The labels need a folder of their own. Choose another --out.');
  const format = labelFormat ?? 'coco';
  const settings = { model, weights, names, size, config, ...detectOptionsOf(flags) };
  const fillFolder = await openOutputFolder(labels, { inputs, format, settings }, { force });
  const { writeDetections } = await import('@det/train');
  const images: DetectedImage[] = [];
  async function write({ classes: slots, keypoints }: Detector): Promise<void> {
    const classes = slots.filter((name) => !isUnusedSlot(name));
    const classIds = new Map(classes.map((name, classId) => [name, classId]));
    const renumbered = images.map((image) => ({
      ...image,
      detections: image.detections.flatMap((found) => {
        const classId = classIds.get(slots[found.classId]);
        return classId === undefined ? [] : { ...found, classId };
      }),
    }));
    const losses = await fillFolder((empty) =>
      writeDetections(renumbered, { classes, keypoints }, empty, { format }),
    );
    for (const loss of losses) warn(loss);
    note(`Wrote labels for ${formatCount(images.length, 'image')} in ${labels}`);
  }
  return { images, write };
}
