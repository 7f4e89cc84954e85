import { existsSync, readdirSync, rmSync } from 'node:fs';
import { parse } from 'node:path';
import {
  cropDetections,
  type Detection,
  type DetectOptions,
  type PictureInput,
  saveCrops,
} from '@det/models';
import { detectOptionsOf } from '../../flags/detection.ts';
import type { ForceFlag } from '../../flags/force.ts';
import type { ModelFlags } from '../../open-model.ts';
import { checkWritable } from '../../output-files.ts';
import { openOutputFolder } from '../../output-folder.ts';
import { liesIn } from '../../real-path.ts';
import { note } from '../../terminal.ts';
import { formatCount } from '../../wording.ts';
import type { Source } from './sources.ts';

export interface CropFlags extends ForceFlag, ModelFlags, DetectOptions {
  crops?: string;
  cropPadding?: number;
  out?: string;
  labels?: string;
}

export type Crop = (
  picture: PictureInput,
  found: readonly (Detection & { trackId?: number })[],
) => Promise<void>;
/** Gives what crops one source's pictures. */
export type Cropper = (source: Source) => Crop;
type Task = (cropper?: Cropper) => Promise<void>;

/** Names that differ on every file system. `trip/a.jpg` is `trip-a`, and a second one `trip-a-2`. */
function uniqueNames(): (source: Source) => string {
  const taken = new Set<string>();
  const copies = new Map<string, number>();
  const identity = (name: string) => name.normalize().toLowerCase();
  return (source) => {
    const { dir, name } = parse(source.name);
    const wanted = (dir ? `${dir}/${name}` : name).replace(/[/\\]/g, '-');
    for (let copy = (copies.get(wanted) ?? 0) + 1; ; copy++) {
      const unique = copy === 1 ? wanted : `${wanted}-${copy}`;
      if (taken.has(identity(unique))) continue;
      taken.add(identity(unique));
      copies.set(wanted, copy);
      return unique;
    }
  };
}

/** Runs `task`, and gives the number of its crops. */
async function cropInto(folder: string, padding: number | undefined, task: Task): Promise<number> {
  const nameOf = uniqueNames();
  let count = 0;
  await task((source) => {
    const name = nameOf(source);
    const views = new Map<number | undefined, { score: number; file: string }>();
    return async (picture, found) => {
      // A track has one file, which a better view replaces, perhaps as another class.
      const wanted = found.filter(({ trackId, score }) => score > (views.get(trackId)?.score ?? -1));
      const files = await saveCrops(picture, wanted, folder, { name, padding });
      for (const [at, { trackId, score }] of wanted.entries()) {
        const earlier = views.get(trackId);
        if (!earlier) count++;
        else if (earlier.file !== files[at]) rmSync(earlier.file, { force: true });
        if (trackId) views.set(trackId, { score, file: files[at] });
      }
    };
  });
  return count;
}

/** Before the inputs are listed. */
export async function checkCropFlags(inputs: readonly string[], flags: CropFlags): Promise<void> {
  const { crops, cropPadding, out, labels } = flags;
  if (crops === undefined) {
    if (cropPadding !== undefined) throw new Error('--crop-padding needs --crops, the folder for the crops.');
    return;
  }
  const held = [...inputs.filter((input) => existsSync(input)), out, labels].find(
    (path) => path && liesIn(path, crops),
  );
  const clash = held ?? (labels && liesIn(crops, labels) ? labels : undefined);
  if (crops === '' || clash)
    throw new Error(
      `The crops need a folder of their own${clash ? `, apart from ${clash}` : ''}. Choose another --crops.`,
    );
  // With no detection, this checks the option alone.
  await cropDetections('', [], { padding: cropPadding });
}

/**
 * Refuses what would lose a file, before the work. The function that it returns runs a task that fills `--crops`. If
 * the task throws, earlier crops stay.
 */
export async function openCrops(inputs: readonly string[], sources: readonly Source[], flags: CropFlags) {
  const { crops, cropPadding, force, model, weights, names, size, config } = flags;
  if (crops === undefined) return (task: Task) => task();
  let fillFolder = (fill: (folder: string) => Promise<number>) => fill(crops);
  if (sources.some(({ kind }) => kind === 'stream')) {
    // A stream cannot be read again, so its crops are written as they come, and replace none.
    checkWritable(crops);
    if (!force && existsSync(crops) && readdirSync(crops).length > 0)
      throw new Error(
        `${crops} is not empty. Choose a new folder for a live source's crops, or add --force.`,
      );
  } else {
    const settings = { model, weights, names, size, config, cropPadding, ...detectOptionsOf(flags) };
    fillFolder = await openOutputFolder(crops, { inputs, format: 'crops', settings }, { force });
  }
  return async (task: Task): Promise<void> => {
    const count = await fillFolder((folder) => cropInto(folder, cropPadding, task));
    note(`Wrote ${formatCount(count, 'crop')} in ${crops}`);
  };
}
