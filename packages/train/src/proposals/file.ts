import { DetError, parseOptions } from '@det/core';
import { functionSchema } from '@det/core/internal';
import { z } from 'zod';
import { type Dataset, mapSamples, type Sample, selectSplit } from '../data/dataset.ts';
import { jsonNumber } from '../data/fields.ts';
import { streamList } from '../data/json-lists.ts';
import { listExamples } from '../data/problems.ts';
import { cocoId } from '../data/read/coco-file.ts';
import { startMatches } from '../data/text.ts';
import { imageFinder } from '../metrics/image-ids.ts';

const schema = z.object({
  /** The split that the file is for. Splits whose images share ids each need a file. */
  split: z.string().default('all'),
  /** Receives each warning's text. */
  onWarning: functionSchema<(message: string) => void>().optional(),
});

export type ProposalsFileOptions = z.input<typeof schema>;

const rowSchema = z.object({
  image_id: cocoId,
  bbox: z
    .array(jsonNumber)
    .refine(
      (box) => box.length === 4 && box[2] >= 0 && box[3] >= 0,
      '[x, y, width, height] of no negative size',
    ),
  score: jsonNumber.nullish(),
});

/** The file's rows. At 2,000 an image, they soon outgrow a string. */
async function* readRows(file: string): AsyncGenerator<z.output<typeof rowSchema>[]> {
  let position = 0;
  const pieces = startMatches(file, /^\s*\[/) ? streamList(file) : [];
  for await (const values of pieces) {
    yield values.map((row) => {
      position++;
      // Wording an error slows zod down, so it is asked for only after a failure.
      return (
        rowSchema.safeParse(row).data ??
        parseOptions(z.object({ row: rowSchema }), { row }, `${file}: proposal ${position}`).row
      );
    });
  }
  if (position === 0) {
    throw new DetError(
      'bad-file',
      `${file}: this is not a JSON list of proposals. Write [{ "image_id", "bbox": [x, y, width, height], "score" }, …].`,
    );
  }
}

/** An image's boxes as x1, y1, x2, y2, with their scores. */
interface Scored {
  corners: number[];
  scores: number[];
}

function bestFirst({ corners, scores }: Scored): Float32Array {
  const order = [...scores.keys()].sort((a, b) => scores[b] - scores[a]);
  return new Float32Array(corners.length).map((_, at) => corners[4 * order[at >> 2] + (at & 3)]);
}

async function readProposals(file: string, data: Dataset, samples: Sample[]): Promise<Map<Sample, Scored>> {
  const find = imageFinder(file, data, samples);
  const lists = new Map<Sample, Scored>();
  let largest = 0;
  let hasScores: boolean | undefined;
  for await (const rows of readRows(file)) {
    for (const { image_id, bbox, score } of rows) {
      hasScores ??= typeof score === 'number';
      if (hasScores !== (typeof score === 'number')) {
        throw new DetError(
          'bad-file',
          `${file}: only some proposals have a score. Give one to all of them, or to none.`,
        );
      }
      const index = find(image_id);
      if (index === undefined) continue;
      const sample = samples[index];
      const list = lists.get(sample) ?? { corners: [], scores: [] };
      lists.set(sample, list);
      const [x, y, width, height] = bbox;
      largest = Math.max(largest, width, height);
      const [x1, y1] = [Math.max(x, 0), Math.max(y, 0)];
      const [x2, y2] = [Math.min(x + width, sample.width), Math.min(y + height, sample.height)];
      if (x2 <= x1 || y2 <= y1) continue;
      list.corners.push(x1, y1, x2, y2);
      list.scores.push(score ?? 0);
    }
  }
  if (lists.size === 0) {
    throw new DetError(
      'bad-option',
      `${file}: every proposal belongs to another split. Choose the split that they were made on.`,
      { option: 'split' },
    );
  }
  if (largest <= 1) {
    throw new DetError(
      'bad-file',
      `${file}: no box is larger than one pixel. Give boxes in pixels, not in fractions of the image.`,
    );
  }
  return lists;
}

/**
 * The data set with the proposals in a COCO results file, `[{ image_id, bbox: [x, y, width, height], score }]` in
 * pixels, in the place of Selective Search's. They are ranked by score, or without scores as the file lists them.
 * Boxes are clipped to their image, and dropped if nothing is left. An image that the file leaves out has no
 * proposals, unless its whole split is left out: that keeps what it had. Both draw a warning.
 *
 * @example
 * await train(model, await withProposals(data, 'edge-boxes.json'), { out: 'runs/a' });
 */
export async function withProposals(
  data: Dataset,
  file: string,
  options: ProposalsFileOptions = {},
): Promise<Dataset> {
  const { split, onWarning = process.emitWarning } = parseOptions(schema, options, 'withProposals');
  const lists = await readProposals(file, data, selectSplit(data, split));
  const changed = new Map<Sample, Sample>();
  for (const [name, samples] of Object.entries(data.splits)) {
    if (split !== 'all' && name !== split) continue;
    const missing = samples.filter((sample) => !lists.has(sample));
    if (missing.length === samples.length) {
      if (missing.some(({ proposals }) => !proposals))
        onWarning(`${file} has no proposals for the ${name} split, which will use Selective Search.`);
      continue;
    }
    if (missing.length > 0) {
      const ids = listExamples(missing.map(({ id }) => String(id)));
      onWarning(`${file} has no proposals for ${missing.length} of the ${name} images (${ids}).`);
    }
    for (const sample of samples)
      changed.set(sample, {
        ...sample,
        proposals: bestFirst(lists.get(sample) ?? { corners: [], scores: [] }),
      });
  }
  return { ...data, splits: mapSamples(data, (sample) => changed.get(sample) ?? sample) };
}
