import { existsSync } from 'node:fs';
import { isSealed } from '@det/core/internal';
import type { ForceFlag } from '../../flags/force.ts';
import { checkOutputs, checkWritable } from '../../output-files.ts';
import { liesIn, realPath } from '../../real-path.ts';
import { drawingPaths } from './drawing-paths.ts';
import { type Source, sourcesOf } from './sources.ts';

interface Flags extends ForceFlag {
  out?: string;
  labels?: string;
  crops?: string;
  live?: boolean;
}

export type Job = Source & { drawing?: string };

const liveComesLast =
  'A live source may never end, so it must be the last input. Run det once for each, or add --no-live.';

const isRepeatable = ({ kind }: Source): boolean => kind !== 'stream';

/** Leaves out the drawings in `out`. One that is named as an input stays, unless this command draws it again. */
async function withoutDrawings(sources: Source[], inputs: string[], out: string): Promise<Source[]> {
  const drawn = new Set<Source>();
  for (const source of sources.filter(isRepeatable))
    if (liesIn(source.file, out) && (await isSealed(source.file))) drawn.add(source);
  if (drawn.size === 0) return sources;
  const originals = sources.filter((source) => isRepeatable(source) && !drawn.has(source));
  const redrawn = new Set(drawingPaths(originals, out).map(realPath));
  const named = new Set(inputs);
  const kept = sources.filter(
    (source) => !drawn.has(source) || (named.has(source.file) && !redrawn.has(realPath(source.file))),
  );
  if (kept.length > 0) return kept;
  throw new Error(
    `The inputs are all det's own drawings in ${out}. To detect in them, choose another --out.`,
  );
}

/** The inputs' images and videos, once it is sure that their drawings can be written. An input's failure spares the rest. */
export async function planSources(
  inputs: string[],
  flags: Flags,
): Promise<{ sources: Source[]; failures: unknown[] }> {
  const { out, labels, crops, live } = flags;
  // Before the wait for its first bytes.
  if (live !== false && inputs.slice(0, -1).includes('-')) throw new Error(liveComesLast);
  const failures: unknown[] = [];
  const lists: Source[][] = [];
  for (const input of inputs) {
    await sourcesOf(input, out, !labels).then(
      (list) => lists.push(list),
      (failure) => failures.push(failure),
    );
  }
  // A subfolder that takes the crops holds those of the last run.
  const found = lists.flat().filter(({ file }) => !crops || !existsSync(crops) || !liesIn(file, crops));
  if (labels && found.some(({ kind }) => kind !== 'image')) {
    throw new Error(
      '--labels is for images. Save a frame a second with `ffmpeg -i VIDEO -vf fps=1 frames/%05d.jpg`.',
    );
  }
  if (live !== false && !found.slice(0, -1).every(isRepeatable)) throw new Error(liveComesLast);
  if (!out) return { sources: found, failures };
  checkWritable(out);
  const sources = await withoutDrawings(found, inputs, out);
  await checkOutputs(drawingPaths(sources.filter(isRepeatable), out), flags);
  return { sources, failures };
}

/** Gives each source its drawing's path, and groups the images that follow each other. Each video stands alone. */
export function groupJobs(sources: readonly Source[], out: string | undefined): Job[][] {
  const drawings = out ? drawingPaths(sources, out) : [];
  const groups: Job[][] = [];
  for (const [at, source] of sources.entries()) {
    const job = { ...source, drawing: drawings[at] };
    const last = groups.at(-1);
    if (job.kind === 'image' && last?.[0].kind === 'image') last.push(job);
    else groups.push([job]);
  }
  return groups;
}
