import { type RankPhotosOptions, rankPhotos } from '@det/train';
import { copyPhotos } from '@det/train/internal';
import { announceDevice } from '../../device.ts';
import type { ForceFlag } from '../../flags/force.ts';
import { shortPath } from '../../open-data.ts';
import { type ModelFlags, openModel } from '../../open-model.ts';
import { openOutputFolder } from '../../output-folder.ts';
import { liesIn } from '../../real-path.ts';
import { note, print, printTable } from '../../terminal.ts';
import { formatCount } from '../../wording.ts';
import { withPass } from './pass.ts';

interface Flags extends ModelFlags, ForceFlag, Omit<RankPhotosOptions, 'model'> {
  labelled?: string[];
  out?: string;
  json?: boolean;
}

export async function run(photos: string[], { out, json, force, ...flags }: Flags): Promise<void> {
  const { count, labelled, tile, scales, flip } = flags;
  const within =
    out === undefined ? undefined : [...photos, ...(labelled ?? [])].find((path) => liesIn(out, path));
  if (within)
    throw new Error(`The copies would lie among the photos of ${within}. Choose an --out outside it.`);
  const origin = { inputs: photos, format: 'photos', settings: flags };
  const fillFolder = out === undefined ? undefined : await openOutputFolder(out, origin, { force });
  const needsModel = flags.model ?? flags.weights ?? flags.names ?? tile ?? scales ?? flip;
  const model = needsModel === undefined ? undefined : await openModel(flags);
  if (model) announceDevice(model);
  const ranked = await withPass(flags, (pass) => rankPhotos(photos, { ...pass, model, count, labelled }));
  if (ranked.length === 0) note('Every photo is labelled already.');
  const files = ranked.map(({ file }) => file);
  if (fillFolder && files.length > 0) {
    await fillFolder((empty) => copyPhotos(files, empty));
    note(`Copied ${formatCount(files.length, 'photo')} into ${out}`);
  }
  if (json) return print(JSON.stringify(ranked));
  const rows = ranked.map(({ file, doubt, novelty }) => [
    doubt?.toFixed(2) ?? '-',
    novelty.toFixed(2),
    shortPath(file),
  ]);
  if (rows.length > 0) await printTable([['doubt', 'novelty', 'photo'], ...rows], Infinity);
}
