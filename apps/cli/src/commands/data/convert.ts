import { selectSplit, type WritableFormat, writeDataset } from '@det/train';
import type { ForceFlag } from '../../flags/force.ts';
import { type DataFlags, openData } from '../../open-data.ts';
import { openOutputFolder } from '../../output-folder.ts';
import { liesIn } from '../../real-path.ts';
import { note, warn } from '../../terminal.ts';
import { formatCount } from '../../wording.ts';

interface Flags extends Omit<DataFlags, 'data'>, ForceFlag {
  to: WritableFormat;
  out: string;
  labelsOnly?: boolean;
  masks: boolean;
  keypoints: boolean;
}

export async function run(
  data: string[],
  { to, out, labelsOnly, masks, keypoints: hasKeypoints, force, ...reading }: Flags,
): Promise<void> {
  // Without the flag, --no-masks decides.
  const keypoints = hasKeypoints ? undefined : false;
  // Earlier releases recorded one folder of images, as text.
  const settings = { labelsOnly, masks, keypoints, ...reading, images: reading.images?.join('\0') };
  const write = await openOutputFolder(out, { inputs: data, format: to, settings }, { force });
  const dataset = await openData({ data, ...reading });
  const losses = await write((empty) =>
    writeDataset(dataset, empty, { format: to, copyImages: !labelsOnly, masks, keypoints }),
  );
  for (const loss of losses) warn(loss);
  for (const path of data.filter((source) => liesIn(out, source)))
    warn(`${path} now holds two data sets. Move ${out} out of it before you read it again.`);
  note(`Wrote ${to} labels for ${formatCount(selectSplit(dataset, 'all').length, 'image')} in ${out}`);
}
