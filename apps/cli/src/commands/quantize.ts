import { existsSync } from 'node:fs';
import { stat } from 'node:fs/promises';
import { isQuantizedCheckpoint } from '@det/models/internal';
import { type Dataset, type QuantizeOptions, quantize } from '@det/train';
import { fields, listPhotos, NoLabelsError } from '@det/train/internal';
import type { ForceFlag } from '../flags/force.ts';
import { addProposals, type DataFlags, openData } from '../open-data.ts';
import { type ModelFlags, openModel } from '../open-model.ts';
import { checkOutputs } from '../output-files.ts';
import { withProgress } from '../progress.ts';
import { note, print, warn } from '../terminal.ts';
import { formatCount } from '../wording.ts';

interface Flags extends ModelFlags, DataFlags, ForceFlag, QuantizeOptions {
  out: string;
  json?: boolean;
}

/** A data set, or the photos of a folder that has no labels. */
async function openPhotos(flags: Flags): Promise<Dataset | string[]> {
  try {
    return await openData(flags);
  } catch (error) {
    const wantsLabels =
      flags.format ??
      flags.images ??
      flags.class ??
      flags.split ??
      flags.rename ??
      flags.renameClasses ??
      flags.background ??
      flags.proposals;
    if (!(error instanceof NoLabelsError) || wantsLabels) throw error;
    const photos = await listPhotos(flags.data).catch(() => Promise.reject(error));
    const subject = flags.data.length > 1 ? 'A part of the data' : flags.data[0];
    note(`${subject} has no labels, so the float model's detections stand in for them.`);
    return photos;
  }
}

export async function run(flags: Flags): Promise<void> {
  const { out, json, maxLoss, photos, split, rename } = flags;
  if (!out.endsWith('.safetensors')) throw new Error(`--out must name a .safetensors file, but is ${out}.`);
  await checkOutputs([out], { force: true }, [flags.model, flags.weights, flags.names]);
  // A float checkpoint is det's too, but cannot be made again.
  if (!flags.force && existsSync(out) && !(await isQuantizedCheckpoint(out)))
    throw new Error(
      `${out} already exists, and is not a quantized checkpoint. Choose another name, or add --force to replace it.`,
    );
  const opened = await openPhotos(flags);
  const model = await openModel({ ...flags, device: 'cpu' });
  const data = Array.isArray(opened) ? opened : await addProposals(opened, flags, { model, split });
  const result = await withProgress((progress) =>
    quantize(model, data, {
      maxLoss,
      photos,
      split,
      rename,
      onWarning: warn,
      onProgress: ({ task, done, total }) =>
        progress.show(done / total, `${task}, image ${done} of ${total}`),
    }),
  );
  await model.save(out);
  const { size: bytes } = await stat(out);
  if (json) return print(JSON.stringify({ file: out, bytes, ...result }));
  const { before, after, layers, sensitiveLayers, reference } = result;
  await print(
    `Wrote ${out}, ${(bytes / 1e6).toFixed(1)} MB. It keeps ${sensitiveLayers} of ${formatCount(layers, 'layer')} in 16 bits.`,
  );
  const against = reference === 'labels' ? '' : " against the float model's detections";
  const kinds = [
    { name: 'box' as const, title: 'AP' },
    ...fields.map(({ name, words }) => ({ name, title: `${words.title} AP` })),
  ];
  for (const { name, title } of kinds.filter(({ name }) => before[name]))
    await print(
      `${title}${against}: ${before[name]?.ap?.toFixed(3)} before, ${after[name]?.ap?.toFixed(3)} after.`,
    );
}
