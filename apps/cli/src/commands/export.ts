import { type ExportOptions, exportOnnx } from '@det/models';
import type { ForceFlag } from '../flags/force.ts';
import { type ModelFlags, openModel } from '../open-model.ts';
import { checkOutputs } from '../output-files.ts';
import { note, print, warn } from '../terminal.ts';
import { formatCount } from '../wording.ts';

interface Flags extends ModelFlags, ForceFlag, Omit<ExportOptions, 'check'> {
  out: string;
  check: boolean;
  json?: boolean;
}

export async function run(photos: string[], flags: Flags): Promise<void> {
  const { out, json, threshold, nms, maxDetections, imageSize, weightType, singlePass } = flags;
  if (photos.length > 0 && !flags.check)
    throw new Error('The photos are for the check. Leave them out, or --no-check.');
  await checkOutputs([out], flags, [flags.model, flags.weights, flags.names, ...photos]);

  const options = {
    threshold,
    nms,
    maxDetections,
    imageSize,
    weightType,
    singlePass,
    check: photos.length > 0 ? photos : flags.check,
  };
  const { bytes, metadata, check } = await exportOnnx(await openModel(flags), out, options);
  note(`Wrote ${out}, ${(bytes / 1e6).toFixed(1)} MB. Its default threshold is ${metadata.threshold}.`);
  if (check.checked) {
    const pictures = photos.length > 0 ? formatCount(photos.length, 'photo') : 'generated pictures';
    note(
      `In onnxruntime-node it gives ${check.matched} of det's best ${check.compared} detections on ${pictures}.`,
    );
  } else {
    warn(`The file was not checked: ${check.reason}`);
  }
  if (json) await print(JSON.stringify({ file: out, bytes, ...metadata, check }));
}
